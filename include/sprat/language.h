#pragma once

#include "sprat/export.h"

namespace sprat {

/// Of errors, warnings and notes. Codes, notes' topics and files are the same in each.
enum class Language { english, chinese };

/// Sets the language of the calling thread's calls while it lives. Without one it is English.
class SPRAT_API LanguageScope {
 public:
  explicit LanguageScope(Language language);
  LanguageScope(const LanguageScope&) = delete;
  LanguageScope& operator=(const LanguageScope&) = delete;
  ~LanguageScope();

 private:
  Language outer_;
};

}  // namespace sprat
