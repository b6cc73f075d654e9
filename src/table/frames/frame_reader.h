#pragma once

#include "table/cells/batch_reader.h"
#include "table/frame.h"

namespace sprat::table {

/// Gives the table that the same values would give if they were read from a file.
std::unique_ptr<Reader> open_frame(Frame frame, const ReadContext& context);

/// Of some of its columns, none `Unsupported`. The frame must outlive the result.
RawColumns raw_columns(const Frame& frame, std::vector<const FrameColumn*> columns);

/// Copies a stream of records, holding one batch at a time: to memory while the budget allows, and
/// then to disk.
Frame spool_arrow_stream(ArrowArrayStream& stream, const std::string& name, const Budget& budget);

}  // namespace sprat::table
