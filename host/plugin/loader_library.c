#include "plugin/loader_library.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef ElfW(Ehdr) FileHeader;
typedef ElfW(Phdr) SegmentHeader;
typedef ElfW(Shdr) SectionHeader;
typedef ElfW(Sym) Symbol;

static bool is_for_this_machine(const FileHeader *header)
{
    static const char inside_the_host = 0;
    Dl_info host;
    if (!dladdr(&inside_the_host, &host))
        return true;
    const FileHeader *own = host.dli_fbase;
    return header->e_ident[EI_CLASS] == own->e_ident[EI_CLASS] && header->e_machine == own->e_machine;
}

static bool check_extent(uint64_t offset, uint64_t size, uint64_t file_size, Error *error)
{
    if (offset <= file_size && size <= file_size - offset)
        return true;
    return FAIL(error, STATUS_USAGE, "the library is truncated: it ends after %llu bytes; copy or build it again",
                (unsigned long long)file_size);
}

static bool check_headers(int descriptor, Error *error)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return FAIL(error, STATUS_USAGE, "not a plugin: it is not a regular file");
    uint64_t size = (uint64_t)status.st_size;
    FileHeader header;
    if (pread(descriptor, &header, sizeof header, 0) < SELFMAG || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return FAIL(error, STATUS_USAGE, "not a plugin: it is %s", size ? "not a shared library" : "empty");
    if (!check_extent(0, sizeof header, size, error))
        return false;
    if (!is_for_this_machine(&header))
        return FAIL(error, STATUS_USAGE, "the library was built for another kind of processor");
    if (header.e_type != ET_DYN)
        return FAIL(error, STATUS_USAGE, "not a plugin: it is not a shared library; link it with -shared -fPIC");
    if (!check_extent(header.e_phoff, header.e_phnum * sizeof(SegmentHeader), size, error))
        return false;
    for (size_t index = 0; index < header.e_phnum; index++) {
        SegmentHeader segment;
        off_t offset = (off_t)(header.e_phoff + index * sizeof segment);
        if (pread(descriptor, &segment, sizeof segment, offset) != (ssize_t)sizeof segment)
            return FAIL(error, STATUS_USAGE, "cannot read the library: %s", strerror(errno));
        if (segment.p_type == PT_LOAD && !check_extent(segment.p_offset, segment.p_filesz, size, error))
            return false;
    }
    return check_extent(header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize, size, error);
}

// dlopen() searches the system's folders for a name without a slash, and expands $LIB and its kin. It also knows a
// library by its name, so a descriptor that served as one has to stay open.
static void *load(const char *path, int descriptor)
{
    Text name = {0};
    if (strchr(path, '$')) {
        text_format(&name, "/proc/self/fd/%d", descriptor);
    } else {
        text_append_string(&name, strchr(path, '/') ? "" : "./");
        text_append_string(&name, path);
        close(descriptor);
    }
    void *library = dlopen(text_string(&name), RTLD_NOW | RTLD_LOCAL);
    text_free(&name);
    return library;
}

bool library_open(const char *path, const char *symbol, Bytes *data, Error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return FAIL(error, STATUS_USAGE, "cannot open the plugin: %s", strerror(errno));
    if (!check_headers(descriptor, error)) {
        close(descriptor);
        return false;
    }
    void *library = load(path, descriptor);
    if (!library)
        return FAIL(error, STATUS_USAGE, "cannot load the plugin: %s", dlerror());
    const void *address = dlsym(library, symbol);
    if (!address)
        return FAIL(error, STATUS_USAGE, "not a plugin: it does not export '%s', which OH_PLUGIN() defines", symbol);
    Dl_info info;
    const Symbol *entry = NULL;
    if (!dladdr1(address, &info, (void **)&entry, RTLD_DL_SYMENT) || !entry ||
        ELF64_ST_TYPE(entry->st_info) != STT_OBJECT)
        return FAIL(error, STATUS_USAGE, "not a plugin: '%s' is not data; define it with OH_PLUGIN()", symbol);
    *data = (Bytes){address, entry->st_size};
    return true;
}

static bool read_at(int descriptor, uint64_t offset, void *data, size_t size)
{
    return pread(descriptor, data, size, (off_t)offset) == (ssize_t)size;
}

static bool read_section(int descriptor, const FileHeader *header, size_t index, SectionHeader *section)
{
    return index < header->e_shnum &&
           read_at(descriptor, header->e_shoff + index * sizeof *section, section, sizeof *section);
}

// Stripping leaves the section of dynamic symbols in place.
static bool find_symbol(int descriptor, const FileHeader *header, const char *name, Symbol *symbol)
{
    SectionHeader symbols = {0}, names;
    for (size_t index = 0; symbols.sh_type != SHT_DYNSYM; index++)
        if (!read_section(descriptor, header, index, &symbols))
            return false;
    char text[64];
    size_t size = strlen(name) + 1;
    if (size > sizeof text || !read_section(descriptor, header, symbols.sh_link, &names))
        return false;
    for (uint64_t at = 0; at < symbols.sh_size && read_at(descriptor, symbols.sh_offset + at, symbol, sizeof *symbol);
         at += sizeof *symbol)
        if (read_at(descriptor, names.sh_offset + symbol->st_name, text, size) && memcmp(text, name, size) == 0)
            return true;
    return false;
}

bool library_peek(const char *path, const char *symbol, void *data, size_t size)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    FileHeader header;
    Symbol entry;
    SectionHeader section;
    bool found = read_at(descriptor, 0, &header, sizeof header) && find_symbol(descriptor, &header, symbol, &entry) &&
                 read_section(descriptor, &header, entry.st_shndx, &section) && section.sh_type == SHT_PROGBITS &&
                 read_at(descriptor, section.sh_offset + (entry.st_value - section.sh_addr), data, size);
    close(descriptor);
    return found;
}
