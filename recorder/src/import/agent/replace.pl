s/\Q$ENV{OLD}\E/$ENV{NEW}/FLAGS or die "the edit does not fit $ARGV\n"
