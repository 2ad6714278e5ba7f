/* Marks what libsymheap exports; everything else in it is hidden. */
#ifndef SYMHEAP_BASE_EXPORT_H
#define SYMHEAP_BASE_EXPORT_H

#define SYMHEAP_EXPORT __attribute__((visibility("default")))

#endif
