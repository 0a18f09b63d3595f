// The worker keeps a board in shared memory up to date: which plugin each thread is in, and how the work ended. The
// parent sleeps until a signal comes, or with --timeout until its next look at the board. It never runs a plugin's
// code, so its own memory is sound whatever happened to the worker's.
#include "driver/supervisor.h"

#include "io/io.h"
#include "support/activity.h"
#include "support/clock.h"
#include "support/mapping.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

typedef struct Board {
    atomic_bool has_returned;
    Status status;
    char fatal_message[2 * PATH_MAX]; // from error_fatal()
    ActivityThread threads[ACTIVITY_THREADS];
} Board;

// When the parent first saw a call that is under way.
typedef struct Sighting {
    unsigned serial;
    double since;
} Sighting;

typedef struct Watch {
    pid_t worker;
    double timeout;
    Sighting sightings[ACTIVITY_THREADS][ACTIVITY_DEPTH];
    bool has_hung;
    ActivityRecord hung;
    int interruption; // the signal that the user sent, or 0
    int ending;       // from waitpid()
} Watch;

static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};
static const int interruptions[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

static Board *board;
static struct sigaction earlier_handlers[NSIG];

static unsigned depth_of(const ActivityThread *thread)
{
    unsigned depth = thread->depth;
    return depth < ACTIVITY_DEPTH ? depth : ACTIVITY_DEPTH;
}

// The call on the thread that ended the worker. Where that is not known, as for _exit() or a thread that a plugin
// started, any call that was under way.
static ActivityRecord *find_culprit(void)
{
    ActivityRecord *any = NULL;
    for (ActivityThread *thread = board->threads; thread < board->threads + ACTIVITY_THREADS; thread++) {
        ActivityRecord *call = depth_of(thread) ? &thread->calls[depth_of(thread) - 1] : NULL;
        if (thread->has_ended_process)
            return call;
        any = any ? any : call;
    }
    return any;
}

static void end_by_signal(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    (void)signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    (void)raise(number);
}

static _Noreturn void on_fatal(Status status, const char *message)
{
    memcpy(board->fatal_message, message, strnlen(message, sizeof board->fatal_message - 1));
    board->status = status;
    _exit((int)status);
}

static void on_crash(int number, siginfo_t *info, void *context)
{
    (void)context;
    const char *explanation = number == SIGBUS ? mapping_explain_fault(info->si_addr) : NULL;
    if (explanation)
        on_fatal(STATUS_MODEL, explanation);
    activity_mark_ending();
    if (find_culprit() || info->si_code <= 0 || number == SIGTRAP || number == SIGSYS)
        end_by_signal(number);
    // The faulting instruction runs again, and a sanitizer's handler, if there is one, gets to explain it.
    sigaction(number, &earlier_handlers[number], NULL);
}

// A child that dies with its parent.
static pid_t fork_dependent(Error *error)
{
    pid_t parent = getpid();
    (void)signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child < 0)
        error_set(error, STATUS_MODEL, "cannot start a process: %s", strerror(errno));
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent)
            _exit(STATUS_MODEL);
    }
    return child;
}

static _Noreturn void be_worker(Status (*work)(const Request *request), const Request *request)
{
    activity_publish(board->threads);
    error_on_fatal(on_fatal);
    struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t index = 0; index < COUNT_OF(crash_signals); index++)
        sigaction(crash_signals[index], &action, &earlier_handlers[crash_signals[index]]);
    if (atexit(activity_mark_ending) != 0)
        memory_exhausted();
    board->status = work(request);
    board->has_returned = true;
    // Plugins' destructors run now, and the timeout holds for them too.
    static const Activity unloading = {.phase = PHASE_LOAD};
    activity_enter(&unloading);
    exit((int)board->status);
}

// Of nested calls, the innermost that has taken most of the time is the one that hangs.
static void look_for_hang(Watch *watch)
{
    double now = clock_now();
    for (size_t index = 0; index < ACTIVITY_THREADS && !watch->has_hung; index++) {
        const ActivityThread *thread = &board->threads[index];
        for (unsigned level = 0; level < depth_of(thread); level++) {
            Sighting *sighting = &watch->sightings[index][level];
            unsigned serial = thread->calls[level].serial;
            if (sighting->serial != serial)
                *sighting = (Sighting){serial, now};
            if (now - sighting->since > (watch->has_hung ? watch->timeout / 2 : watch->timeout)) {
                watch->has_hung = true;
                memcpy(&watch->hung, &thread->calls[level], sizeof watch->hung);
            }
        }
    }
    if (watch->has_hung)
        kill(watch->worker, SIGKILL);
}

static void wait_for_worker(Watch *watch, const sigset_t *awaited)
{
    struct timespec tick = {.tv_nsec = (long)(fmin(fmax(watch->timeout / 20, 0.001), 0.25) * 1e9)};
    while (waitpid(watch->worker, &watch->ending, WNOHANG) == 0) {
        int number = sigtimedwait(awaited, NULL, watch->timeout > 0 ? &tick : NULL);
        if (number > 0 && number != SIGCHLD) {
            // A plugin may block any other signal, and io_cleanup() copes with an end at any moment.
            watch->interruption = number;
            kill(watch->worker, SIGKILL);
        } else if (watch->timeout > 0) {
            look_for_hang(watch);
        }
    }
    // Ctrl-C reaches both processes, and the worker may have been first.
    for (int number = SIGCHLD; number > 0; number = sigtimedwait(awaited, NULL, &(struct timespec){0}))
        if (number != SIGCHLD)
            watch->interruption = number;
}

static void blame(ActivityRecord *call, Error *error)
{
    call->name[sizeof call->name - 1] = call->file[sizeof call->file - 1] = '\0';
    error->status = STATUS_PLUGIN;
    if (call->phase == PHASE_LOAD)
        error_locate(error, "plugin %s misbehaved while loading", call->file);
    else if (call->phase == PHASE_SHAPE_RULE)
        error_locate(error, "the shape rule for '%s' (%s) misbehaved while inferring shapes", call->name, call->file);
    else
        error_locate(error, "pass '%s' (%s) misbehaved while %s", call->name, call->file,
                     call->phase == PHASE_CHECK ? "checking its parameters"
                     : call->phase == PHASE_RUN ? "running"
                                                : "producing a weight");
}

static void describe_ending(const Watch *watch, Error *error)
{
    int number = WIFSIGNALED(watch->ending) ? WTERMSIG(watch->ending) : 0;
    if (watch->has_hung)
        error_set(error, STATUS_MODEL, "it timed out after %g s (--timeout)", watch->timeout);
    else if (number == SIGKILL)
        error_set(error, STATUS_MODEL, "it was killed, perhaps for lack of memory");
    else if (number)
        error_set(error, STATUS_MODEL, "it crashed with signal %d (%s)", number, strsignal(number));
    else
        error_set(error, STATUS_MODEL, "it called exit(%d)", WEXITSTATUS(watch->ending));
}

// Returns the signal that this process should end by, or 0.
static int explain(Watch *watch, Error *error)
{
    if (watch->interruption) {
        error_set(error, STATUS_MODEL, "interrupted by signal %d (%s)", watch->interruption,
                  strsignal(watch->interruption));
        return watch->interruption;
    }
    if (board->fatal_message[0]) {
        error_set(error, board->status ? board->status : STATUS_MODEL, "%.*s", (int)sizeof board->fatal_message,
                  board->fatal_message);
        return 0;
    }
    describe_ending(watch, error);
    ActivityRecord *culprit = watch->has_hung ? &watch->hung : find_culprit();
    if (culprit) {
        blame(culprit, error);
        return 0;
    }
    error_locate(error, "onnxhost itself failed, outside any plugin");
    if (!WIFSIGNALED(watch->ending) || WTERMSIG(watch->ending) == SIGKILL)
        return 0;
    text_format(&error->message, "\n  this is a bug in onnxhost, unless a plugin overwrote its memory; "
                                 "--no-fork lets a debugger see it");
    return WTERMSIG(watch->ending);
}

// A signal that our own parent had us ignore, as nohup does, stays ignored.
static sigset_t awaited_signals(void)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t index = 0; index < COUNT_OF(interruptions); index++) {
        struct sigaction action;
        if (sigaction(interruptions[index], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&awaited, interruptions[index]);
    }
    return awaited;
}

Status supervisor_run(Status (*work)(const Request *request), Status (*fail)(const Request *request, Error *error),
                      const Request *request)
{
    board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (board == MAP_FAILED)
        memory_exhausted();
    io_prepare_cleanup();
    sigset_t awaited = awaited_signals();
    sigset_t before;
    sigprocmask(SIG_BLOCK, &awaited, &before);
    Error error = {0};
    Watch watch = {.worker = fork_dependent(&error), .timeout = request->timeout};
    if (watch.worker > 0) {
        wait_for_worker(&watch, &awaited);
        io_cleanup();
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (watch.worker == 0)
        be_worker(work, request);
    if (board->has_returned) {
        if (!watch.interruption && (!WIFEXITED(watch.ending) || WEXITSTATUS(watch.ending) != (int)board->status))
            warning("a plugin misbehaved while unloading, after the work was done");
        return board->status;
    }
    int number = watch.worker > 0 ? explain(&watch, &error) : 0;
    Status status = fail(request, &error);
    if (number)
        end_by_signal(number);
    return status;
}
