# Several queue servers as one pool, on real processes.
troupe_test(servers LINKS troupe_test_pool troupe_test_postgres troupe_eventlog troupe_classad)
