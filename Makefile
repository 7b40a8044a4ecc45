# The front door. CMake does the building, and deploy/bootstrap.sh installs what is missing.

BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
PYTEST_FLAGS ?=
GROUPS =

VENV := .deps/venv/bin
TOOLKIT := $(CURDIR)/.deps/toolkits/cuda
C_FILES = $(shell git ls-files -co --exclude-standard '*.c' '*.h')
SCRIPTS = .ci/run $(shell git ls-files -co --exclude-standard '*.sh')
MAKEFLAGS += --no-print-directory

# $(call build,PURPOSE,CMAKE FLAGS). The link lets the programs in $(BUILD) find bootstrap's toolkits.
define build
	@deploy/bootstrap.sh $(1)
	@cmake -S . -B $(BUILD) --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF \
		-DCMAKE_INSTALL_PREFIX=$(PREFIX) -DWARMJIT_EXAMPLES=ON $(2) $(CMAKE_FLAGS) >/dev/null
	@cmake --build $(BUILD) --parallel $(JOBS)
	@ln -sfn "$(CURDIR)/.deps/toolkits" $(BUILD)/toolkits
endef

.PHONY: all demo test test-gpu test-sanitized bench lint format install clean

all:
	$(call build,build)

demo:
	$(call build,run)
	@CUDA_HOME="$(TOOLKIT)" examples/demo.sh $(BUILD)

test:
	$(call build,test,-DWARMJIT_TESTS=ON)
	cd $(BUILD) && CUDA_HOME="$(TOOLKIT)" ctest --output-on-failure --no-tests=error
	$(VENV)/pytest --build=$(BUILD) $(PYTEST_FLAGS)

test-gpu:
	$(call build,gpu,-DWARMJIT_TESTS=ON)
	@CUDA_HOME="$(TOOLKIT)" PYTHON=$(VENV)/python tests/gpu/run.sh $(BUILD)

test-sanitized:
	$(MAKE) test BUILD=$(BUILD)-sanitized \
		CMAKE_FLAGS="$(CMAKE_FLAGS) -DWARMJIT_SANITIZE=address,undefined"

bench:
	$(call build,bench)
	@CUDA_HOME="$(TOOLKIT)" ROCM_HOME="$(CURDIR)/.deps/toolkits/rocm" \
		PYTHON="$(CURDIR)/$(VENV)/python" $(BUILD)/bench/bench $(GROUPS)

lint:
	$(call build,test,-DWARMJIT_TESTS=ON)
	@deploy/bootstrap.sh lint
	@echo clang-format; clang-format-14 --dry-run --Werror $(C_FILES)
	@echo clang-tidy; printf '%s\n' $(filter %.c,$(C_FILES)) | \
		xargs -P $(JOBS) -n 4 clang-tidy-14 -p $(BUILD) --quiet --extra-arg=-fno-caret-diagnostics
	shellcheck $(SCRIPTS)
	$(VENV)/ruff check
	$(VENV)/ruff format --check
	$(VENV)/mypy

format:
	@deploy/bootstrap.sh lint
	@clang-format-14 -i $(C_FILES)
	$(VENV)/ruff format

install: all
	cmake --install $(BUILD)

clean:
	rm -rf $(BUILD) $(BUILD)-sanitized
