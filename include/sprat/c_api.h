/* Loads a model and predicts from memory, for any language that can call C. docs/serving.md shows
 * its use. Text is UTF-8. Any number of threads may use one model at once. */
#ifndef SPRAT_C_API_H
#define SPRAT_C_API_H

// NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C.
#include <stddef.h>

#include "sprat/export.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sprat_model sprat_model;

typedef enum sprat_status {
  SPRAT_ERROR = -1, /* The outputs are not to be used. */
  SPRAT_OK = 0,
  SPRAT_WARNING = 1 /* They are written, but some input is unlike those of training. */
} sprat_status;

/* Says why a call failed, or gives its first warning. Wherever one is taken, it may be null. */
typedef struct sprat_message {
  char code[64]; /* Stable, for programs. It is empty for most errors. */
  char text[960];
} sprat_message;

/* If `text` is not null, its `length` bytes are read as a file's cell would be. Otherwise it is
 * `number`. NaN and empty text are missing. */
typedef struct sprat_cell {
  double number;
  const char* text;
  size_t length;
} sprat_cell;

typedef enum sprat_kind { SPRAT_NUMBER, SPRAT_CATEGORY, SPRAT_DATE, SPRAT_TEXT } sprat_kind;

/* Where the results for some rows go. Start from zeros: what is null is not worked out. */
typedef struct sprat_results {
  double* values;  /* For each row, sprat_output_count of them. */
  size_t* labels;  /* Each row's, as an index. It is 0 for a regression. */
  double interval; /* The share of true values that `lower` and `upper` should hold, as 0.9. */
  double* lower;
  double* upper;
  double* base;
  double* contributions; /* For each row, sprat_input_count of them. */
} sprat_results;

SPRAT_API const char* sprat_version(void);

/* Both return a model that is ready to predict, or else null. */
SPRAT_API sprat_model* sprat_load(const char* path, sprat_message* message);
SPRAT_API sprat_model* sprat_load_bytes(const void* bytes, size_t size, sprat_message* message);
SPRAT_API void sprat_free(sprat_model* model);

/* A row has a cell for each input, in this order. A name lasts as long as the model, and is null
 * past the last. */
SPRAT_API size_t sprat_input_count(const sprat_model* model);
SPRAT_API const char* sprat_input_name(const sprat_model* model, size_t index);
SPRAT_API sprat_kind sprat_input_kind(const sprat_model* model, size_t index);

/* A row's outputs are a regression's one value, or the probability of each label. */
SPRAT_API size_t sprat_output_count(const sprat_model* model);
/* Null for a regression, and past the last. */
SPRAT_API const char* sprat_label(const sprat_model* model, size_t index);

/* On the calling thread, and as a rule with no allocation. `values` has room for the outputs.
 * `label` may be null. */
SPRAT_API sprat_status sprat_predict_row(const sprat_model* model, const sprat_cell* cells,
                                         size_t count, double* values, size_t* label,
                                         sprat_message* message);

/* Rows of `columns` each, one after another. With 0 `threads` it may use every core. */
SPRAT_API sprat_status sprat_predict(const sprat_model* model, const sprat_cell* cells, size_t rows,
                                     size_t columns, size_t threads, const sprat_results* results,
                                     sprat_message* message);
SPRAT_API sprat_status sprat_predict_numbers(const sprat_model* model, const double* numbers,
                                             size_t rows, size_t columns, size_t threads,
                                             const sprat_results* results, sprat_message* message);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, readability-identifier-naming)

#endif
