#include "table/csv/chunks.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "table/csv/splitter.h"
#include "table/source/limits.h"

namespace sprat::table {
namespace {

/// Rows and lines are counted from the start of `text`, which reaches to the end of the last row.
struct Count {
  std::string_view text;
  std::size_t rows = 0;
  std::size_t lines = 0;
  std::vector<std::pair<std::size_t, std::size_t>> runs;  ///< As in LineMap: row, line.
};

Count count_rows(const Body& body, std::string_view part) {
  Count count;
  RowCursor cursor(body, part, 0);
  Tokenizer& tokenizer = cursor.tokenizer();
  Splitter splitter(body, part, Splitter::Wanted::lines);
  for (std::size_t expected = 0; cursor.next_row(); ++count.rows) {
    if (count.rows == 0 || cursor.line() != expected) {
      count.runs.emplace_back(count.rows, cursor.line());
    }
    expected = cursor.line() + 1;
    if (const char* line_end = splitter.split(tokenizer.position()).end) {
      tokenizer.accept(line_end);
      continue;
    }
    do {
      tokenizer.field();
    } while (tokenizer.in_record());
  }
  count.text = {part.data(), tokenizer.position()};
  count.lines = tokenizer.lines();
  return count;
}

}  // namespace

ChunkIndex::ChunkIndex(const Source& source, const Body& body, std::size_t chunk_size)
    : source_(source), body_(body) {
  // A small budget gets small chunks, so that several threads still have one each.
  constexpr std::size_t smallest = std::size_t{1} << 16;
  if (chunk_size > smallest && body.text.size() > 4 * smallest) {
    const double allowed = source.budget().cap(static_cast<double>(chunk_size), part::chunks / 64);
    chunk_size = std::max(static_cast<std::size_t>(allowed), smallest);
  }
  // A chunk has a fixed cost for each column, so a wider table gets larger chunks.
  std::vector<std::string_view> parts;
  source.bytes().for_each_piece(
      body.text, [&](std::string_view part) { return !parts.emplace_back(part).empty(); },
      chunk_size * (1 + body.width / 500));
  std::vector<Count> counts(parts.size());
  const char* next = body.text.data();
  std::size_t line = body.first_line;
  const auto add_chunks = [&](Range wave) {
    for (std::size_t index = wave.begin; index < wave.end; ++index) {
      Count count = std::move(counts[index]);
      const char* end = parts[index].data() + parts[index].size();
      if (next >= end) continue;
      if (next != parts[index].data()) count = count_rows(body, {next, end});
      chunks_.push_back({chunks_.size(), count.text, line, rows_, count.rows});
      for (const auto& [row, offset] : count.runs) lines_.add(rows_ + row, line + offset);
      next += count.text.size();
      line += count.lines;
      rows_ += count.rows;
    }
    lines_.keep_within(source.budget());
  };
  source.for_each_part(
      parts, [&](std::size_t index) { counts[index] = count_rows(body, parts[index]); },
      add_chunks);

  if (rows_ > max_rows) {
    fail(tr("{}: more than the limit of {} rows.", body.name, grouped(max_rows)));
  }
  // With fewer bytes than cells, some row is short. Report it before columns are allocated.
  if (rows_ * body.width > body.text.size() + 1) {
    for_each_chunk([](const Chunk&, RowCursor& cursor) {
      while (cursor.next_row()) cursor.read_row([](std::size_t, Tokenizer& row) { row.field(); });
    });
  }
}

void ChunkIndex::for_each_chunk(FunctionRef<void(const Chunk&, RowCursor&)> work,
                                FunctionRef<void(Range)> after) const {
  std::vector<std::string_view> parts(chunks_.size());
  std::ranges::transform(chunks_, parts.begin(), &Chunk::text);
  const auto read = [&](std::size_t index) {
    const Chunk& chunk = chunks_[index];
    RowCursor cursor(body_, chunk.text, chunk.first_line);
    work(chunk, cursor);
    source_.bytes().evict(chunk.text);  // Its cells take its place.
  };
  source_.for_each_part(parts, read, after);
}

}  // namespace sprat::table
