#include "table/source/bytes.h"

#include <algorithm>
#include <span>
#include <utility>

#include "system/files.h"
#include "table/source/limits.h"
#include "table/values.h"

namespace sprat::table {
namespace {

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
    owner_ = std::move(file);
    mapped_ = true;
    fits_ = budget.holds(static_cast<double>(view_.size()), part::text);
  }
}

void Bytes::evict(std::string_view part) const {
  if (mapped_) system::release_pages(part);
}

void Bytes::release(std::string_view part) const {
  if (!fits_) evict(part);
}

void Bytes::passed(std::string_view part) const {
  const std::size_t back = std::min<std::size_t>(part.data() - view_.data(), mapping_reach);
  release({part.data() - back, part.size() + back});
}

void Bytes::for_each_piece(std::string_view part, FunctionRef<bool(std::string_view)> take,
                           std::size_t size) const {
  for (bool wanted = true; wanted && !part.empty();) {
    std::string_view rest = part.substr(std::min(size, part.size()));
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
    bytes.owner_ = std::move(file_);
    bytes.mapped_ = true;
  } else {
    const auto held = std::make_shared<std::string>(std::move(pending_));
    bytes.view_ = *held;
    bytes.owner_ = held;
  }
  return bytes;
}

}  // namespace sprat::table
