// The reference is up to date. If this fails, run scripts/reference.sh.
// RUN: rm -rf %t && %examples/../scripts/reference.sh %t/reference
// RUN: diff -r %t/reference %examples/../docs/reference
