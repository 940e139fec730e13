troupe_test(faults LINKS troupe_test_pool troupe_eventlog troupe_classad OpenSSL::SSL)
