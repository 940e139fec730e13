// Linked into a sanitized `troupe` and into its test programs.

/// These libraries order their threads with atomics, which the sanitizer cannot see in code that it did not
/// compile. In the C++ library, one counts the owners of an exception that passes between threads.
// NOLINTNEXTLINE(bugprone-reserved-identifier): the sanitizer fixes this name.
extern "C" const char* __tsan_default_suppressions() {
  return "race:libleveldb.so\nrace:libspdlog.so\nrace:std::__exception_ptr::exception_ptr::_M_release\n";
}
