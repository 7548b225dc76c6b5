/* SPDX-License-Identifier: MIT */
/* Shared by the examples: the demo's model, and an input image for it. */
#ifndef EXAMPLES_DIGIT_H
#define EXAMPLES_DIGIT_H

#include <retrosoc/npu_model.h>

extern rs_npu_model_t model;

/* Call once, on the hart that will run the model. */
void digit_init(void);
/* Call before each run, because a run may overwrite its input. */
void digit_set_input(void);
/* Print the predicted digit, and fail the run if it is wrong. */
void digit_check_output(void);

#endif
