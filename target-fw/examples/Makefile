# SPDX-License-Identifier: MIT
# Copy this directory anywhere. `make` builds the examples, and `make run` runs
# them. PREFIX= names rsnpu's installation, if its bin/ is not on PATH.

BIN = $(if $(PREFIX),$(PREFIX)/bin/)
RSNPU = $(BIN)rsnpu
RETROSOC_CC = $(BIN)retrosoc-cc
QEMU = $(BIN)rsnpu-qemu

MODEL = digits.tflite
# Run `make clean` after changing this.
LAYOUT = ld2_psram
CFLAGS = -Wall -Wextra -Werror

EXAMPLES = polling interrupt fault timeout
RUNS = $(EXAMPLES:%=run-%-lp) $(EXAMPLES:%=run-%-hp) run-hand-off
COMMON_SOURCES = digit.c digits/digits_plan.c
BOOT = "$(QEMU)" -M retrosoc-mini -nographic -icount shift=5,sleep=off

all: $(EXAMPLES:=-lp.elf) $(EXAMPLES:=-hp.elf) hand-off-lp.elf

run: $(RUNS)

digits/digits_plan.c: $(MODEL)
	"$(RSNPU)" compile $< --prefix digits -o digits --quiet

%-lp.elf: %.c $(COMMON_SOURCES) digit.h
	"$(RETROSOC_CC)" --hart lp --layout $(LAYOUT) $(CFLAGS) -Idigits $< $(COMMON_SOURCES) -o $@

%-hp.elf: %.c $(COMMON_SOURCES) digit.h
	"$(RETROSOC_CC)" --hart hp $(CFLAGS) -Idigits $< $(COMMON_SOURCES) -o $@

run-%-lp: %-lp.elf
	$(BOOT) -kernel $<

run-%-hp: %-hp.elf
	$(BOOT) -M boot-hart=hp -kernel $<

run-hand-off: hand-off-lp.elf interrupt-hp.elf
	$(BOOT) -M hp-image=interrupt-hp.elf -kernel $<

clean:
	rm -rf *.elf digits

.PHONY: all run clean
.SECONDARY:
