troupe_test(execute LINKS troupe_kit)
