troupe_test(findings LINKS troupe_kit)
