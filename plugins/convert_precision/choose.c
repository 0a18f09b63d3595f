// A node that only moves data computes the same in either type. Such nodes that touch are chosen for together, by the
// Casts that each choice would need at their border. Two things count for more: a weight is converted, and data is not
// rounded on its way from one kept site to another.
#include "plan.h"

typedef struct Tally {
    size_t casts_if_converted, casts_if_kept;
    const Flow *counted; // the flow that was counted last, whose Cast serves all of its readers
    bool has_weight, has_kept_source, has_kept_reader;
} Tally;

static Tally *tally_of(const Plan *plan, Site *root)
{
    return root->tally ? root->tally : (root->tally = oh_alloc(plan->pass, sizeof(Tally)));
}

static void count_casts(const Plan *plan, Flow *flow)
{
    Site *made = site_root(&flow->made);
    bool is_read[CHOICE_KEPT + 1] = {0};
    for (const Reading *reading = flow->first; reading; reading = reading->next_of_flow)
        is_read[site_root(reading->site)->choice] |= !reading->takes_any;
    if (made->choice == CHOICE_OPEN && !flow->constant) {
        Tally *tally = tally_of(plan, made);
        tally->casts_if_converted += is_read[CHOICE_KEPT];
        tally->casts_if_kept += is_read[CHOICE_CONVERTED];
        tally->has_kept_reader |= is_read[CHOICE_KEPT];
        return;
    }
    for (const Reading *reading = flow->first; reading; reading = reading->next_of_flow) {
        Site *site = site_root(reading->site);
        Tally *tally = site->choice == CHOICE_OPEN && !reading->takes_any ? tally_of(plan, site) : NULL;
        if (!tally || tally->counted == flow)
            continue;
        tally->counted = flow;
        if (flow->constant) {
            tally->has_weight |= flow_is_weight(plan->pass, flow);
        } else if (made->choice == CHOICE_KEPT) {
            tally->casts_if_converted += !is_read[CHOICE_CONVERTED];
            tally->has_kept_source = true;
        } else {
            tally->casts_if_kept += !is_read[CHOICE_KEPT];
        }
    }
}

static void choose(Site *site)
{
    site = site_root(site);
    const Tally *tally = site->tally;
    if (site->choice != CHOICE_OPEN)
        return;
    if (tally && !tally->has_weight &&
        (tally->casts_if_kept < tally->casts_if_converted || (tally->has_kept_source && tally->has_kept_reader)))
        site_keep(site, REASON_CASTS);
    else
        site->choice = CHOICE_CONVERTED;
}

void choose_open_sites(Plan *plan)
{
    for (Flow *flow = plan->first; flow; flow = flow->next) {
        if (!flow->is_subject || flow->constant || site_root(&flow->made)->choice != CHOICE_OPEN)
            continue;
        for (const Reading *reading = flow->first; reading; reading = reading->next_of_flow)
            if (!reading->takes_any && site_root(reading->site)->choice == CHOICE_OPEN)
                site_join(&flow->made, reading->site);
    }
    for (Flow *flow = plan->first; flow; flow = flow->next)
        if (flow->is_subject)
            count_casts(plan, flow);
    for (Flow *flow = plan->first; flow; flow = flow->next) {
        choose(&flow->made);
        for (const Reading *reading = flow->first; reading; reading = reading->next_of_flow)
            choose(reading->site);
    }
}

int32_t element_at(const Plan *plan, const Flow *flow, Site *site)
{
    return flow->is_subject && site_root(site)->choice == CHOICE_CONVERTED ? plan->target : flow->element;
}
