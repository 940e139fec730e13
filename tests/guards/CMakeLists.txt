# Who may do what, and what happens past each limit, on real processes.
foreach(name access limits)
  troupe_python_test(guards_${name} ${name}_test.py "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/blackbox")
endforeach()
