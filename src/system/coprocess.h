// A program that works for this one, and is spoken to over its standard input and output.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace sprat {

/// It does not hear the terminal's Ctrl-C, and it touches no signal handler and no other child of
/// this process, so a library may start one. Its input ends when this process does.
class Coprocess {
 public:
  /// A program without a folder is looked for in PATH. Fails if it cannot be started.
  explicit Coprocess(const std::vector<std::string>& command);
  Coprocess(const Coprocess&) = delete;
  Coprocess& operator=(const Coprocess&) = delete;
  /// Ends its input, and kills it if it has not left half a second later.
  ~Coprocess();

  /// Waits until it has taken all the bytes. False if it has gone.
  bool write(std::string_view bytes);
  /// Waits up to `seconds` for output, and appends what there is. False if there will be no more.
  bool read(std::string& output, double seconds);

  /// The last few thousand bytes of its standard error, which `read` collects.
  const std::string& complaints() const { return complaints_; }

 private:
  void complain(std::string_view text) {
    constexpr std::size_t most = 4000;
    complaints_ += text;
    if (complaints_.size() > most) complaints_.erase(0, complaints_.size() - most);
  }

  struct State;
  std::unique_ptr<State> state_;
  std::string complaints_;
};

/// Where a Python may be, the likeliest first: the one that pip installed this program for, then
/// names to look for in PATH.
std::vector<std::string> python_programs();

}  // namespace sprat
