troupe_test(eventlog LINKS troupe_eventlog)
