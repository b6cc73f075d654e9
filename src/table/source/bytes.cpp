#include "table/source/bytes.h"

#include <algorithm>
#include <span>
#include <utility>

#include "table/csv/tokenizer.h"
#include "table/source/limits.h"

namespace sprat::table {
namespace {

constexpr std::size_t piece_size = std::size_t{1} << 20;
/// Twice the largest page that a system maps a file with.
constexpr std::size_t mapping_reach = std::size_t{4} << 20;
/// So that an endless pipe is stopped before the disk is full for everyone.
constexpr std::size_t disk_step = std::size_t{256} << 20;

}  // namespace

Bytes::Bytes(const std::string& path, const Budget& budget) {
  const std::string name = system::input_name(path);
  Spool spool(name, budget);
  auto file = std::make_unique<system::InputFile>(
      path, [&](std::string_view piece) { spool.append(piece); });
  if (file->bytes().empty()) {
    *this = std::move(spool).finish();
  } else {
    view_ = file->bytes();
    file_ = std::move(file);
  }
}

void Bytes::release(std::string_view part) const {
  if (file_) file_->release(part);
  if (scratch_) scratch_->release(part);
}

void Bytes::passed(std::string_view part) const {
  const std::size_t back = std::min<std::size_t>(part.data() - view_.data(), mapping_reach);
  release({part.data() - back, part.size() + back});
}

void Bytes::for_each_piece(std::string_view part, FunctionRef<bool(std::string_view)> take) const {
  for (bool wanted = true; wanted && !part.empty();) {
    std::string_view rest = part.substr(std::min(piece_size, part.size()));
    take_line(rest);
    const std::string_view piece = part.substr(0, part.size() - rest.size());
    wanted = take(piece);
    passed(piece);
    part = rest;
  }
}

std::size_t Bytes::count_lines(std::string_view part) const {
  std::size_t lines = 0;
  for_each_piece(part, [&](std::string_view piece) {
    lines += count_line_ends(piece);
    return true;
  });
  return lines;
}

void Spool::append(std::string_view bytes) {
  const std::size_t needed = pending_.size() + bytes.size();
  if (size() % piece_size + bytes.size() >= piece_size) budget_.poll();
  if (!file_ && needed > pending_.capacity()) {
    // While it grows, it is held twice.
    if (budget_.holds(2 * static_cast<double>(needed), part::text)) {
      require_memory(name_, 2 * static_cast<double>(needed));
      pending_.reserve(2 * needed);
    } else {
      file_ = std::make_unique<system::ScratchFile>();
      flush();
      pending_.shrink_to_fit();
    }
  }
  pending_ += bytes;
  if (file_ && pending_.size() >= piece_size) flush();
}

void Spool::flush() {
  file_->write(written_, std::span(pending_));
  if (written_ % disk_step + pending_.size() >= disk_step) file_->require_free(disk_step);
  written_ += pending_.size();
  pending_.clear();
}

Bytes Spool::finish() && {
  Bytes bytes;
  if (file_) {
    flush();
    bytes.view_ = file_->map(written_);
    bytes.scratch_ = std::move(file_);
  } else {
    bytes.held_ = std::make_unique<std::string>(std::move(pending_));
    bytes.view_ = *bytes.held_;
  }
  return bytes;
}

}  // namespace sprat::table
