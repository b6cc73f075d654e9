#include "table/totals/marks.h"

#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/text.h"
#include "table/spelling.h"

namespace sprat::table {
namespace {

constexpr std::string_view words_for_sum =
    "total totals subtotal subtotals sum all overall summe zwischensumme gesamt gesamtsumme "
    "insgesamt ergebnis gesamtergebnis totaux somme ensemble totale totali subtotale somma suma "
    "soma totaal subtotaal eindtotaal totalt summa delsumma yhteensä kokku razem ogółem celkem "
    "spolu součet összesen ukupno skupaj toplam jumlah tổng итого итог всего разом усього общо "
    "σύνολο مجموع المجموع الإجمالي कुल รวม";
constexpr std::string_view words_for_mean =
    "average averages avg mean durchschnitt mittelwert moyenne media média promedio gemiddelde "
    "medel średnia průměr ortalama среднее";

/// These scripts put no space before a word.
constexpr std::string_view unspaced_words =
    "合计 总计 小计 共计 汇总 总和 合計 總計 総計 小計 集計 합계 소계 총계";
constexpr std::string_view unspaced_words_for_mean = "平均 평균";

/// Even marks are for sums, and odd ones for means.
struct MarkWords {
  std::unordered_map<std::string, Mark> spaced;
  std::vector<std::pair<std::string_view, Mark>> unspaced;

  MarkWords() {
    Mark next = 0;
    for (const bool mean : {false, true}) {
      for (const std::string_view word : split(mean ? words_for_mean : words_for_sum, ' '))
        spaced.emplace(folded(word), (next += 2) + mean);
      for (const std::string_view word :
           split(mean ? unspaced_words_for_mean : unspaced_words, ' '))
        unspaced.emplace_back(word, (next += 2) + mean);
    }
  }
};

}  // namespace

Mark mark_of(std::string_view cell) {
  constexpr std::size_t longest_label = 80;
  if (cell.size() > longest_label) return unmarked;
  static const MarkWords known;
  for (const std::string& word : words_of(cell)) {
    if (const auto found = known.spaced.find(word); found != known.spaced.end())
      return found->second;
    if ((word.back() & 0x80) == 0 && (word.front() & 0x80) == 0) continue;
    for (const auto& [text, mark] : known.unspaced) {
      if (cell.find(text) != std::string_view::npos) return mark;
    }
  }
  return unmarked;
}

bool speaks_of_mean(Mark mark) { return is_word(mark) && mark % 2 == 1; }

}  // namespace sprat::table
