#!/usr/bin/env bash
# Usage: tests/threads.sh BUILD
#
# Runs the tests that keep several threads busy, on a build with ThreadSanitizer. A race fails the
# run even if it is in a daemon that no test is waiting for.
set -euo pipefail

build=$(realpath "$1")
reports=$build/races
rm -rf "$reports"
mkdir "$reports"
export TSAN_OPTIONS=log_path=$reports/report SOAK_COMPILES=10 SOAK_EDITS=60

tests=(
    'test_differential.py::test_random_changes[installed]'                     # rounds of checks
    test_kills.py::test_nothing_grows_with_use                                 # with the database
    test_store.py::test_a_large_source                                         # and large hashes
    test_bundles.py::test_{import_merges,a_bundle_that_is_replaced_is_read_again}
    test_remote.py::test_{read_only,killing_the_server_fails_no_client}
    test_remote.py::test_an_entry_is_used_only_where_its_headers_are_the_same
    'test_shared_directory.py::test_a_compile_error_reaches_every_node_and_leaves_nothing[local]'
    test_histories.py::test_a_new_node_fetches_a_known_programs_entries_ahead
    test_containers.py::test_a_job_that_is_suspended_with_the_database_locked_holds_up_no_one
)

status=0
"$build/tests/test_api" &
library=$!
"${PYTEST:-pytest}" --build="$build" "${tests[@]/#/tests/e2e/}" || status=$?
wait "$library" || status=$?
if compgen -G "$reports/*" >/dev/null; then
    cat "$reports"/*
    exit 1
fi
exit "$status"
