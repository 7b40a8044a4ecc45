# The commands to build, test and install warmjit; CONTRIBUTING.md describes them. CMake does the
# building, and deploy/bootstrap.sh installs missing dependencies.

BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
PYTEST_FLAGS ?=
FUZZ_SECONDS ?= 180
FUZZERS =
SOAK_KILLS ?= 200
SOAK_COMPILES ?= 5000
SOAK_EDITS ?= 20000
SOAK_APPLICATIONS ?= 100
SOAK_NVCC_CASES ?= 1000
SOAK_PROGRAM_CASES ?= 500
SOAK_TRITON_CASES ?= 2000
SOAK_MOVES ?= 100
SOAK_AHEAD_RUNS ?= 300
GROUPS =
# How many states clang-tidy's analyser explores in each function. With Clang's default of 225000,
# the analysis takes ten minutes.
TIDY_DEPTH ?= 8000

VENV := .deps/venv/bin
GPU_PYTHON ?= $(VENV)/python
TOOLKIT := $(CURDIR)/.deps/toolkits/cuda
C_FILES = $(shell git ls-files -co --exclude-standard '*.c' '*.h')
SCRIPTS = .ci/run tests/systems/old/cc $(shell git ls-files -co --exclude-standard '*.sh')
TIDY_FLAGS := -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_DEPTH)
# Sanitizers also slow down compilation, and a sanitized build serves only for a short run, so use
# little optimization and little debug information.
QUICK_FLAGS := -DWARMJIT_TESTS=ON -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG="-O1 -g1"
FUZZ_FLAGS := $(QUICK_FLAGS) -DCMAKE_C_COMPILER=clang-14 \
	-DWARMJIT_SANITIZE=fuzzer-no-link,address,undefined
SANITIZED = BUILD=$(BUILD)-sanitized \
	CMAKE_FLAGS='$(CMAKE_FLAGS) $(QUICK_FLAGS) -DWARMJIT_SANITIZE=address,undefined'
# By default xdist starts the files with the fewest tests last. The wheel's test file has few tests
# but takes long, so --no-loadscope-reorder keeps the files in order.
PYTEST = $(VENV)/pytest --build=$(BUILD) -n $(JOBS) --maxprocesses 4 --dist loadfile \
	--no-loadscope-reorder
MAKEFLAGS += --no-print-directory

# $(call build,PURPOSE,CMAKE FLAGS,TARGETS) runs deploy/bootstrap.sh for PURPOSE, and then
# configures and builds TARGETS, or everything. The symbolic link lets the programs in $(BUILD) find
# the toolkits that bootstrap.sh set up.
define build
	@deploy/bootstrap.sh $(1)
	@cmake -S . -B $(BUILD) --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF \
		-DCMAKE_INSTALL_PREFIX=$(PREFIX) -DWARMJIT_EXAMPLES=ON $(2) $(CMAKE_FLAGS) >/dev/null
	@cmake --build $(BUILD) --parallel $(JOBS) $(addprefix --target ,$(3))
	@ln -sfn "$(CURDIR)/.deps/toolkits" $(BUILD)/toolkits
endef

.PHONY: all demo test-programs test test-old-releases test-gpu test-sanitized sanitized-builds \
	test-threads threaded-parts soak fuzz fuzz-short bench lint format install uninstall clean \
	test-old-system test-aarch64 aarch64-programs test-cluster test-layouts wheel test-wheel \
	conda-package test-frameworks test-slow

# `make` and `make install` only list the missing packages, and never install any.
all: export BOOTSTRAP_INSTALL := 0
all:
	$(call build,build)

demo:
	$(call build,run)
	@CUDA_HOME="$(TOOLKIT)" examples/demo.sh $(BUILD)

test-programs:
	$(call build,test,-DWARMJIT_TESTS=ON)

test: test-programs
	cd $(BUILD) && CUDA_HOME="$(TOOLKIT)" ctest --parallel $(JOBS) --output-on-failure --no-tests=error
	$(PYTEST) -m 'not old_release and not slow' $(PYTEST_FLAGS)

test-slow: test-programs
	$(PYTEST) -m 'slow and not old_release' $(PYTEST_FLAGS)

test-old-releases: test-programs
	$(PYTEST) -m old_release $(PYTEST_FLAGS)

test-gpu:
	$(call build,gpu,-DWARMJIT_TESTS=ON)
	@CUDA_HOME="$(TOOLKIT)" PYTHON=$(GPU_PYTHON) tests/gpu/run.sh $(BUILD) $(PYTEST_FLAGS)

test-frameworks:
	$(call build,frameworks,-DWARMJIT_TESTS=ON)
	BUILD="$(abspath $(BUILD))" $(VENV)/pytest tests/systems/test_frameworks.py $(PYTEST_FLAGS)

test-sanitized:
	$(MAKE) test $(SANITIZED)

sanitized-builds:
	@$(MAKE) test-programs $(SANITIZED)
	@$(MAKE) threaded-parts BUILD=$(BUILD)-threads

# The worker is copied from the ordinary build. The worker has a single thread, and defines its own
# malloc(), which would conflict with ThreadSanitizer's.
test-threads: test-programs
	@$(MAKE) threaded-parts BUILD=$(BUILD)-threads
	@cp $(BUILD)/bin/warmjit-worker $(BUILD)-threads/bin
	@CUDA_HOME="$(TOOLKIT)" PYTEST=$(VENV)/pytest tests/threads.sh $(BUILD)-threads

threaded-parts:
	$(call build,test,$(QUICK_FLAGS) -DWARMJIT_SANITIZE=thread,warmjit-cli warmjitd test_api)

test-old-system:
	@deploy/bootstrap.sh old-system
	@JOBS=$(JOBS) tests/systems/old.sh $(BUILD)-old $(CMAKE_FLAGS)

test-aarch64: test-programs
	@$(MAKE) aarch64-programs BUILD=$(BUILD)-aarch64
	@JOBS=$(JOBS) tests/systems/aarch64.sh $(BUILD)-aarch64 $(BUILD)

aarch64-programs:
	$(call build,aarch64,-DCMAKE_TOOLCHAIN_FILE="$(CURDIR)/cmake/Aarch64.cmake" -DWARMJIT_TESTS=ON)

test-cluster: test-programs
	@deploy/bootstrap.sh cluster
	@tests/systems/cluster.sh $(BUILD) $(PYTEST_FLAGS)

test-layouts:
	@deploy/bootstrap.sh test
	$(VENV)/pytest tests/systems/test_layouts.py

wheel:
	@deploy/bootstrap.sh wheel
	@deploy/wheel.sh $(BUILD)-wheel
	@$(VENV)/python deploy/wheel_notices.py $(BUILD)-wheel/dist/*.whl .deps/wheel-libraries .deps/old-msgpack

test-wheel: test-programs
	@$(MAKE) wheel
	WHEEL="$$(realpath $(BUILD)-wheel/dist/*.whl)" \
		$(VENV)/pytest --build=$(BUILD) tests/e2e/test_package.py tests/systems/test_manylinux.py

# The output folder is removed first. Otherwise rattler-build would leave the channel's index
# describing the previous package of the same name.
conda-package:
	@deploy/bootstrap.sh conda
	@rm -rf $(BUILD)-conda
	.deps/rattler-build/bin/rattler-build build --recipe deploy/conda --channel conda-forge \
		--output-dir $(BUILD)-conda

soak: export WARMJIT_TEST_AHEAD := 1
soak: test-programs
	SOAK_KILLS=$(SOAK_KILLS) SOAK_COMPILES=$(SOAK_COMPILES) SOAK_EDITS=$(SOAK_EDITS) \
		SOAK_APPLICATIONS=$(SOAK_APPLICATIONS) SOAK_NVCC_CASES=$(SOAK_NVCC_CASES) \
		SOAK_TRITON_CASES=$(SOAK_TRITON_CASES) SOAK_MOVES=$(SOAK_MOVES) \
		SOAK_PROGRAM_CASES=$(SOAK_PROGRAM_CASES) SOAK_AHEAD_RUNS=$(SOAK_AHEAD_RUNS) \
		$(VENV)/pytest --build=$(BUILD) --capture=no $(PYTEST_FLAGS) \
		tests/e2e/test_kills.py tests/e2e/test_differential.py tests/e2e/test_snapshot_property.py \
		tests/e2e/test_nvcc_differential.py tests/e2e/test_triton_differential.py \
		tests/e2e/test_moved_assertions.py tests/e2e/test_ahead_differential.py \
		tests/e2e/test_assemblers.py::test_random_commands_of_ptxas \
		tests/e2e/test_assemblers.py::test_random_commands_of_tileiras \
		tests/e2e/test_hipcc_snapshot_differential.py \
		tests/e2e/test_drivers_differential.py tests/e2e/test_nvcc_shared.py::test_random_libraries

fuzz fuzz-short: override BUILD := $(BUILD)-fuzz
fuzz fuzz-short:
	$(call build,fuzz,$(FUZZ_FLAGS),fuzzers)
	@tests/fuzz/run.sh $(BUILD) $(if $(filter fuzz,$@),$(FUZZ_SECONDS),short) $(FUZZERS)

bench:
	$(call build,bench)
	@CUDA_HOME="$(TOOLKIT)" ROCM_HOME="$(CURDIR)/.deps/toolkits/rocm" \
		PATH="$$PATH:$(CURDIR)/.deps/sccache/bin" PYTHON="$(CURDIR)/$(VENV)/python" \
		$(BUILD)/bench/bench $(GROUPS)

lint: test-programs
	@deploy/bootstrap.sh lint
	@echo clang-format; clang-format-14 --dry-run --Werror $(C_FILES)
	@echo clang-tidy; printf '%s\n' $(filter %.c,$(C_FILES)) | \
		xargs -P $(JOBS) -n 4 clang-tidy-14 -p $(BUILD) --quiet $(addprefix --extra-arg=,$(TIDY_FLAGS))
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

# Give the PREFIX, DESTDIR and CMAKE_FLAGS that `make install` had.
uninstall: all
	@deploy/uninstall.sh $(BUILD)

clean:
	rm -rf $(BUILD) $(addprefix $(BUILD)-,sanitized threads fuzz old aarch64 wheel conda)
