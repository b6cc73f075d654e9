#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <memory>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "system/files.h"
#include "system/posix/posix.h"
#include "system/posix/temporary.h"

namespace sprat::system {

namespace {

namespace fs = std::filesystem;

constexpr std::size_t block_size = std::size_t{1} << 16;

/// Closes a descriptor on leaving a scope, unless it is a standard stream.
class Descriptor {
 public:
  explicit Descriptor(int value) : value_(value) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (value_ > STDERR_FILENO) ::close(value_);
  }

  int get() const { return value_; }

 private:
  int value_;
};

void read_to_end(int descriptor, const std::string& name,
                 FunctionRef<void(std::string_view)> take) {
  std::array<char, block_size> block;
  while (true) {
    const ssize_t count = ::read(descriptor, block.data(), block.size());
    if (count < 0 && errno != EINTR) fail(tr("{}: cannot read: {}.", name, describe(errno)));
    if (count == 0) return;
    if (count > 0) take({block.data(), static_cast<std::size_t>(count)});
  }
}

/// Where a write to `path` lands, so that a symbolic link stays a link.
fs::path follow_links(fs::path path) {
  std::error_code error;
  for (int depth = 0; depth < 40 && fs::is_symlink(path, error); ++depth) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

std::string folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path().string() : ".";
}

/// In a folder such as /tmp, a file that anyone may write to is still only its owner's to replace.
bool may_replace(const struct stat& file, const std::string& folder) {
  struct stat status {};
  const uid_t user = ::geteuid();
  return user == 0 || user == file.st_uid || ::stat(folder.c_str(), &status) != 0 ||
         (status.st_mode & S_ISVTX) == 0 || user == status.st_uid;
}

std::string output_name(const std::string& path) {
  return path == "-" ? tr("standard output") : printable(path);
}

/// `kept` says that there is an earlier file of that name.
[[noreturn]] void fail_to_write(const std::string& name, int error, bool kept) {
  const std::string message = tr("{}: cannot write: {}.", name, describe(error));
  if (error == EPIPE) throw ClosedPipe(message, tr("The program that was reading it has stopped."));
  std::string hint;
  if (error == ENOENT) hint = tr("Create its folder first.");
  if (error == ENOSPC || error == EDQUOT) hint = tr("Free some space, or choose another path.");
  if (error == EACCES || error == EPERM || error == EROFS)
    hint = tr("Choose another path, or make both the file and its folder writable.");
  if (kept && error != EISDIR)
    hint += (hint.empty() ? "" : " ") + tr("The file that was there is unchanged.");
  fail(message, hint);
}

}  // namespace

void InputFile::open(const std::string& path, FunctionRef<void(std::string_view)> take) {
  bytes_ = copy_;
  const std::string name = input_name(path);
  const Descriptor file(path == "-" ? STDIN_FILENO : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (file.get() < 0 || ::fstat(file.get(), &status) != 0) {
    const int error = errno;
    if (error == ENOENT) fail(tr("{}: no such file.", name), tr("Check the path."));
    fail(tr("{}: cannot open: {}.", name, describe(error)));
  }
  if (S_ISDIR(status.st_mode)) fail(tr("{}: is a folder, not a file.", name));

  const auto size = static_cast<std::size_t>(status.st_size);
  // A redirected standard input may already have been read in part.
  if (S_ISREG(status.st_mode) && size > block_size && ::lseek(file.get(), 0, SEEK_CUR) == 0) {
    void* address = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
    if (address != MAP_FAILED) {
      bytes_ = {static_cast<const char*>(address), size};
      mapped_ = true;
      return;
    }
  }
  read_to_end(file.get(), name, take);
}

InputFile::~InputFile() {
  if (mapped_) ::munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

void release_pages(std::string_view part) {
  const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  void* address = const_cast<char*>(part.data());
  std::size_t size = part.size();
  if (std::align(page, page, address, size) != nullptr)
    ::madvise(address, size / page * page, MADV_DONTNEED);
}

bool is_stream(const std::string& path) {
  struct stat status {};
  // A name for a descriptor is a stream even if a file is behind it: `>>` must go on appending.
  const bool descriptor = path == "/dev/stdout" || path == "/dev/stderr" ||
                          path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/");
  return path == "-" || descriptor ||
         (::stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode) &&
          !S_ISDIR(status.st_mode));
}

OutputFile::OutputFile(const std::string& path) : name_(output_name(path)) {
  if (is_stream(path)) {
    descriptor_ = past_standard_streams(
        path == "-" ? ::dup(STDOUT_FILENO) : ::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (descriptor_ < 0) fail_writing(errno);
    terminal_ = ::isatty(descriptor_) == 1;
    return;
  }
  if (path.empty()) fail_usage(tr("an output path is empty."));
  target_ = follow_links(path).string();
  const std::string folder = folder_of(target_);
  struct stat existing {};
  const bool exists = ::stat(target_.c_str(), &existing) == 0;
  if (!exists && errno != ENOENT) fail_writing(errno);
  if (exists && S_ISDIR(existing.st_mode)) fail_writing(EISDIR);
  if (exists && ::access(target_.c_str(), W_OK) != 0) fail_writing(errno);
  if (exists && !may_replace(existing, folder)) fail_writing(EPERM);

  descriptor_ = open_temporary(folder, temporary_);
  if (descriptor_ < 0) fail_writing(errno);
  if (exists) ::fchmod(descriptor_, existing.st_mode & 0777);
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
  if (descriptor_ >= 0) ::close(descriptor_);
}

void OutputFile::append(std::string_view bytes) {
  if (pending_.size() + bytes.size() < block_size) {
    pending_ += bytes;
    return;
  }
  flush();
  if (!write_all(descriptor_, bytes)) fail_writing(errno);
}

void OutputFile::flush() {
  if (!write_all(descriptor_, pending_)) fail_writing(errno);
  pending_.clear();
}

void OutputFile::commit() {
  flush();
  if (!target_.empty()) {
    const std::string folder = folder_of(target_);
    if (::fsync(descriptor_) != 0 || !name_temporary(descriptor_, folder, temporary_) ||
        ::rename(temporary_.c_str(), target_.c_str()) != 0)
      fail_writing(errno);
    temporary_.clear();
    // So that the new name outlasts a power cut. Not every file system can do it.
    const Descriptor entries(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (entries.get() >= 0) ::fsync(entries.get());
  }
  if (::close(std::exchange(descriptor_, -1)) != 0 && target_.empty()) fail_writing(errno);
}

void OutputFile::fail_writing(int error) const {
  fail_to_write(name_, error, !target_.empty() && ::access(target_.c_str(), F_OK) == 0);
}

void check_writable(const std::string& path) {
  if (!is_stream(path)) {
    OutputFile probe(path);
    probe.write("?");  // An empty file fits even on a full disk.
    return probe.flush();
  }
  // Opening a named pipe would wait for its reader, and closing it would end the reader's input.
  if (path == "-" ? ::fcntl(STDOUT_FILENO, F_GETFL) < 0 : ::access(path.c_str(), W_OK) != 0)
    fail_to_write(output_name(path), errno, false);
}

bool same_file(const std::string& output, const std::string& other) {
  if (is_stream(output)) return false;
  std::error_code error;
  if (fs::equivalent(output, other == "-" ? "/dev/stdin" : other, error)) return true;
  if (is_stream(other)) return false;
  const auto resolve = [&](const std::string& path) {
    return fs::weakly_canonical(fs::absolute(follow_links(path), error), error);
  };
  const fs::path resolved = resolve(output);
  return !resolved.empty() && resolved == resolve(other);
}

std::filesystem::path as_path(std::string_view text) { return text; }

std::string path_text(const std::filesystem::path& path) { return path.string(); }

bool is_regular_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

}  // namespace sprat::system
