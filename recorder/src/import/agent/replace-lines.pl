my @lines = split /\n/, $_, -1;
pop @lines if @lines && $lines[-1] eq "";
my @views = (sub { shift }, sub { shift =~ s/\s+\z//r }, sub { shift =~ s/\A\s+|\s+\z//gr });
my $find = sub {
  my ($from, @old) = @_;
  for my $view (@views) {
    for my $at ($from .. @lines - @old) {
      return $at unless grep { $view->($lines[$at + $_]) ne $view->($old[$_]) } 0 .. $#old;
    }
  }
  undef
};
my $next = 0;
for (my $n = 1; defined $ENV{"NEW$n"}; $n++) {
  my ($after, $end) = map { $ENV{"$_$n"} // "" } qw(AFTER END);
  my ($old, $new) = map { [($ENV{"$_$n"} // "") =~ /(.*)\n/g] } qw(OLD NEW);
  $next = 1 + ($find->($next, $after) // die "hunk $n does not fit $ARGV\n") if $after ne "";
  my $from = $end && @lines - @$old > $next ? @lines - @$old : $next;
  my $at = $find->($from, @$old);
  if (!defined $at && @$old && $$old[-1] eq "") {
    pop @$old;
    pop @$new if @$new && $$new[-1] eq "";
    $at = $find->($from, @$old);
  }
  defined $at or die "hunk $n does not fit $ARGV\n";
  splice @lines, $at, scalar @$old, @$new;
  $next = $at + @$new if @$old;
}
$_ = join "", map { "$_\n" } @lines;
