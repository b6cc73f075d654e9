// The part that needs no operating system.
#include "system/files.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace sprat::system {

std::string input_name(const std::string& path) {
  return path == "-" ? tr("standard input") : printable(path);
}

InputFile::InputFile(const std::string& path, std::size_t stream_limit) {
  open(path, [&](std::string_view piece) {
    bytes_ = copy_ += piece;
    if (copy_.size() <= stream_limit) return;
    fail(tr("{}: more than {} arrived, the limit for a stream on this machine.", input_name(path),
            byte_size(static_cast<double>(stream_limit))),
         tr("Save it as a file first: a file is read without being held in memory."));
  });
}

InputFile::InputFile(const std::string& path, FunctionRef<void(std::string_view)> take) {
  open(path, take);
}

void OutputFile::write(std::string_view bytes) {
  if (terminal_) return append(printable_lines(bytes));
  append(bytes);
}

bool write_file(const std::string& path, std::string_view bytes) {
  try {
    OutputFile file(path);
    file.write(bytes);
    file.commit();
    return true;
  } catch (const ClosedPipe&) {
    return false;
  }
}

std::vector<std::filesystem::path> files_ending(const std::filesystem::path& folder,
                                                std::string_view ending) {
  std::error_code error;
  std::vector<std::filesystem::path> paths;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->path().extension() == ending) paths.push_back(entry->path());
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace sprat::system
