#include "driver/console.h"

#include "io/save/output_file.h"
#include "io/write/stream.h"
#include "support/memory.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

static int output = STDOUT_FILENO;
static bool has_colour;

void console_start(void)
{
    // A closed stream's number would go to the next file that is opened. Writing to this stand-in fails, as it should.
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != stream)
            error_fatal(STATUS_MODEL, "a standard stream is closed");
    output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (output < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        error_fatal(STATUS_MODEL, "too many open files");
    // What a plugin prints just before it crashes is what its author most wants to see.
    (void)setvbuf(stdout, NULL, _IONBF, 0);
    (void)signal(SIGPIPE, SIG_IGN);
    const char *no_colour = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    has_colour = !(no_colour && *no_colour) && terminal && strcmp(terminal, "dumb") != 0 && isatty(STDERR_FILENO);
}

int console_descriptor(void)
{
    return output;
}

bool console_is_output(const char *path)
{
    return !path || strcmp(path, "-") == 0 || output_file_descriptor_named(path) == STDOUT_FILENO;
}

bool console_has_no_input(void)
{
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0 || S_ISCHR(status.st_mode))
        return true;
    if (S_ISREG(status.st_mode))
        return status.st_size == 0;
    int waiting = 0;
    return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, -1) > 0 &&
           ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && !waiting;
}

bool console_output(Text *text, Error *error)
{
    bool written = write_fully(output, text->data, text->size) ||
                   output_file_fail(&(OutputFile){.inherited = output}, "write", error);
    text_free(text);
    return written;
}

void console_tell(Text *text)
{
    (void)write_fully(STDERR_FILENO, text->data, text->size);
    text_free(text);
}

void console_colour(Text *text, Colour colour)
{
    if (!has_colour)
        return;
    text_append_string(text, "\033");
    text_format(text, "[%dm", (int)colour);
}

static void tell_labelled(const char *label, Colour colour, const char *message)
{
    Text text = {0};
    text_append_string(&text, "onnxhost: ");
    console_colour(&text, colour);
    text_append_string(&text, label);
    console_colour(&text, COLOUR_NONE);
    text_append_string(&text, " ");
    text_append_string(&text, message);
    text_append_string(&text, "\n");
    console_tell(&text);
}

void console_warn(const char *message)
{
    tell_labelled("warning:", COLOUR_YELLOW, message);
}

Status console_conclude(Error *error)
{
    Status status = error->status;
    if (status != STATUS_OK && !error->is_silent)
        tell_labelled("error:", COLOUR_RED, text_string(&error->message));
    error_free(error);
    return status;
}
