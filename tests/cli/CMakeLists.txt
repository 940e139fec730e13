troupe_test(cli LINKS troupe_cli)
