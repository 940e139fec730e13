troupe_test(net LINKS troupe_net)
