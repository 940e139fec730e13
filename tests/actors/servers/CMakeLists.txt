troupe_test(several_servers LINKS troupe_kit)
