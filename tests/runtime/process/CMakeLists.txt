troupe_test(process LINKS troupe_process)
