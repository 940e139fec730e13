troupe_test(submit LINKS troupe_submit)
