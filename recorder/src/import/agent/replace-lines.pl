s/(?<=[^\n])\z/\n/;
for (my $n = 1; defined(my $new = $ENV{"NEW$n"}); $n++) {
  my ($after, $old, $end) = map { $ENV{"$_$n"} // "" } qw(AFTER OLD END);
  $end = $end ? qr/\z/ : "";
  ($after eq "" || /\Q$after\E.*\n/g) && /(?:\A|(?<=\n))\Q$old\E$end/g or die "hunk $n does not fit $ARGV\n";
  my $at = $-[0];
  substr($_, $at, length $old) = $new;
  pos = $at + length $new;
}
