// Lays out text for a terminal, in English or Chinese.
#pragma once

#include <string>
#include <string_view>

#include "base/text.h"
#include "system/terminal.h"

namespace sprat::report {

/// Its text must be printable. A style is the parameters of an ANSI colour, such as "1;31".
class Writer {
 public:
  explicit Writer(const system::Terminal& terminal);

  std::string styled(const std::string& text, std::string_view style) const;

  void line(const std::string& text = {}) { text_ += text + "\n"; }
  void heading(const std::string& text) { line("\n" + styled(text, "1")); }
  /// Wraps `text` beside a label.
  void labelled(const std::string& label, std::size_t indent, std::string_view text,
                std::string_view style = "2");
  /// One line, cut to the width. Empty text takes none.
  void code(std::size_t indent, std::string_view text);
  /// The first `left` columns and the last are set to the left. Only the last may be styled.
  void table(const TextRows& rows, std::size_t left);

  const std::string& text() const { return text_; }

 private:
  bool colour_;
  std::size_t width_;
  std::string text_;
};

}  // namespace sprat::report
