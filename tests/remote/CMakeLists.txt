# Users on other machines: the routes for files and output, logins and spooling, on real pools over TLS.
troupe_test(spooling LINKS troupe_cli)

foreach(name commands pages routes)
  troupe_python_test(remote_${name} ${name}_test.py "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/blackbox")
endforeach()
