// The tarball's bin/troupe. It starts libexec/troupe with the tarball's own dynamic loader and C library.
//
// The kernel finds a program's loader by an absolute path, which a folder that moves cannot have. A wrapper
// that runs the loader by hand would do for one command, but the process would then be the loader: a node
// could not run itself again, and a command could not start a personal pool. So this static program does the
// kernel's part itself: it maps both files and jumps to the loader. The process keeps its name, arguments,
// environment and /proc/self/exe, and jobs inherit nothing.
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <span>
#include <vector>

namespace {

constexpr int cannot_run = 127;

/// A position-independent ELF file in memory.
struct image {
  std::uintptr_t base = 0;
  std::uintptr_t entry = 0;
  std::uintptr_t headers = 0;
  std::size_t header_count = 0;
};

int protection_of(const Elf64_Phdr& segment) {
  return ((segment.p_flags & PF_R) != 0 ? PROT_READ : 0) | ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
         ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
}

/// The file's bytes go over the start of zeroed memory of the segment's full size.
bool map_segment(char* base, const Elf64_Phdr& segment, int file) {
  const auto page = static_cast<std::size_t>(::getpagesize());
  const std::size_t lead = segment.p_vaddr % page;
  char* const start = base + segment.p_vaddr - lead;
  const std::size_t stored = lead + segment.p_filesz;
  if (::mprotect(start, lead + segment.p_memsz, protection_of(segment)) != 0) return false;
  if (segment.p_filesz == 0) return true;
  if (::mmap(start, stored, protection_of(segment), MAP_PRIVATE | MAP_FIXED, file,
             static_cast<off_t>(segment.p_offset - lead)) == MAP_FAILED) {
    return false;
  }
  if (segment.p_memsz > segment.p_filesz) std::memset(start + stored, 0, (page - stored % page) % page);
  return true;
}

image map_image(const std::filesystem::path& path) {
  const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) ::err(cannot_run, "cannot open %s", path.c_str());
  const auto read_at = [&](Elf64_Off offset, std::span<std::byte> into) {
    return ::pread(file, into.data(), into.size(), static_cast<off_t>(offset)) == std::ssize(into);
  };
  Elf64_Ehdr header{};
  const bool fits = read_at(0, std::as_writable_bytes(std::span(&header, 1))) &&
                    std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_type == ET_DYN;
  std::vector<Elf64_Phdr> segments(header.e_phnum);
  if (!fits || !read_at(header.e_phoff, std::as_writable_bytes(std::span(segments))))
    ::errx(cannot_run, "%s is no position-independent program; unpack the tarball again", path.c_str());

  std::size_t size = 0;
  for (const Elf64_Phdr& each : segments) size = std::max(size, each.p_vaddr + each.p_memsz);
  void* const base = ::mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (base == MAP_FAILED) ::err(cannot_run, "cannot map %s", path.c_str());

  const auto address = reinterpret_cast<std::uintptr_t>(base);
  image mapped{.base = address, .entry = address + header.e_entry, .header_count = segments.size()};
  for (const Elf64_Phdr& each : segments) {
    if (each.p_type == PT_PHDR) mapped.headers = address + each.p_vaddr;
    if (each.p_type == PT_LOAD && !map_segment(static_cast<char*>(base), each, file))
      ::err(cannot_run, "cannot map %s", path.c_str());
  }
  ::close(file);
  return mapped;
}

/// Rewrites the auxiliary vector, which follows the environment on the stack.
void describe_to_loader(char** environment, const image& program, const image& loader) {
  while (*environment != nullptr) ++environment;
  for (auto* item = reinterpret_cast<Elf64_auxv_t*>(environment + 1); item->a_type != AT_NULL; ++item) {
    if (item->a_type == AT_PHDR) item->a_un.a_val = program.headers;
    if (item->a_type == AT_PHNUM) item->a_un.a_val = program.header_count;
    if (item->a_type == AT_ENTRY) item->a_un.a_val = program.entry;
    if (item->a_type == AT_BASE) item->a_un.a_val = loader.base;
  }
}

[[noreturn]] void jump(std::uintptr_t entry, void* stack) {
#if defined(__x86_64__)
  asm volatile("mov %0, %%rsp; jmp *%1" : : "r"(stack), "r"(entry) : "memory");
#elif defined(__aarch64__)
  asm volatile("mov sp, %0; br %1" : : "r"(stack), "r"(entry) : "memory");
#else
#error "The tarball is for x86-64 and 64-bit Arm"
#endif
  __builtin_unreachable();
}

}  // namespace

int main(int argc, char** argv) {
  const auto root = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  const image program = map_image(root / "libexec/troupe");
  const image loader = map_image(root / "lib/ld.so");
  describe_to_loader(argv + argc + 1, program, loader);
  // The stack that the kernel made begins with argc.
  jump(loader.entry, argv - 1);
}
