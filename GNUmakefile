# Lets make work at the top of a checkout, whose build is in build/.
ifneq ($(wildcard Makefile),)
include Makefile
else
.DEFAULT_GOAL := all

quick check integration extended:
	@./bootstrap $@

all: build/Makefile
	@$(MAKE) --no-print-directory -C build

.DEFAULT:
	@$(MAKE) --no-print-directory -C build $@

build/Makefile:
	./bootstrap

.PHONY: all quick check integration extended
endif
