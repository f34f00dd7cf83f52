// One of the wheel's tools. The code is in libkernel_mlir.so.

#ifndef TOOL_MAIN
#error "TOOL_MAIN must name a function of tools/library/Tools.cpp"
#endif

int TOOL_MAIN(int argc, char **argv);

int main(int argc, char **argv) { return TOOL_MAIN(argc, argv); }
