troupe_test(progress LINKS troupe_cli)
