// row_benchmark MODEL ROWS: the time of the C interface for one row. ROWS is a file of doubles.
// benchmarks/serving.py runs it.
#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>
#include <vector>

#include "sprat/c_api.h"

int main(int argc, char** argv) {
  sprat_model* model = argc == 3 ? sprat_load(argv[1], nullptr) : nullptr;
  if (model == nullptr) return 2;
  std::vector<sprat_cell> cells;
  std::ifstream file(argv[2], std::ios::binary);
  for (double number = 0; file.read(reinterpret_cast<char*>(&number), sizeof number);)
    cells.push_back({number});

  const std::size_t width = sprat_input_count(model);
  std::vector<double> values(sprat_output_count(model));
  std::vector<double> micros;
  for (std::size_t first = 0; first + width <= cells.size(); first += width) {
    const auto start = std::chrono::steady_clock::now();
    if (sprat_predict_row(model, &cells[first], width, values.data(), nullptr, nullptr) ==
        SPRAT_ERROR)
      return 1;
    micros.push_back(
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
            .count());
  }
  sprat_free(model);
  if (micros.empty()) return 2;
  std::ranges::sort(micros);
  std::cout << "alone, from C                median " << micros[micros.size() / 2]
            << ", 99th percentile " << micros[micros.size() * 99 / 100] << '\n';
}
