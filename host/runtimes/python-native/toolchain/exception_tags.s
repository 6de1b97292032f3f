# The tags of longjmp and of C++ exceptions. componentize-py cannot link tags, so each module has its own.

.globl __c_longjmp
.hidden __c_longjmp
.tagtype __c_longjmp i32
__c_longjmp:

.globl __cpp_exception
.hidden __cpp_exception
.tagtype __cpp_exception i32
__cpp_exception:
