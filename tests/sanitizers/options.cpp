// Linked into a sanitized `troupe`. Tests start it with an empty environment, under other accounts and
// without a terminal, so its reports go to files, where `./do sanitize` finds those that failed no test.

// NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers fix these names.
extern "C" const char* __asan_default_options() {
  return "log_path=/tmp/troupe-sanitizer";
}

extern "C" const char* __ubsan_default_options() {
  return "log_path=/tmp/troupe-sanitizer:print_stacktrace=1";
}

extern "C" const char* __tsan_default_options() {
  return "log_path=/tmp/troupe-sanitizer:atexit_sleep_ms=0";
}
// NOLINTEND(bugprone-reserved-identifier)
