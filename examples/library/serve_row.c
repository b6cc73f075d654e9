/* serve_row MODEL CELL...: predicts one row, which has a cell for each of the model's inputs. */
#include <sprat/c_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char** argv) {
  if (argc < 2) {
    fputs("usage: serve_row MODEL CELL...\n", stderr);
    return 2;
  }
  sprat_message message;
  sprat_model* model = sprat_load(argv[1], &message);
  if (model == NULL) {
    fprintf(stderr, "%s\n", message.text);
    return 1;
  }

  /* A number may also be given as one: (sprat_cell){.number = 20.5}. */
  const size_t count = (size_t)argc - 2;
  sprat_cell* cells = calloc(count + 1, sizeof *cells);
  double* values = calloc(sprat_output_count(model), sizeof *values);
  if (cells == NULL || values == NULL) abort();
  for (size_t at = 0; at < count; ++at) {
    cells[at].text = argv[at + 2];
    cells[at].length = strlen(argv[at + 2]);
  }

  size_t label = 0;
  const sprat_status status = sprat_predict_row(model, cells, count, values, &label, &message);
  if (status != SPRAT_OK) fprintf(stderr, "%s\n", message.text);
  if (status == SPRAT_ERROR) {
    for (size_t at = 0; at < sprat_input_count(model); ++at)
      fprintf(stderr, "  %zu: %s\n", at + 1, sprat_input_name(model, at));
  } else if (sprat_label(model, label) != NULL) {
    printf("%s %.6g\n", sprat_label(model, label), values[label]);
  } else {
    printf("%.6g\n", values[0]);
  }
  free(values);
  free(cells);
  sprat_free(model);
  return status == SPRAT_ERROR;
}
