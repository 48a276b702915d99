#include "cases.h"

static char *region;

static void store(void)
{
    region[PAGE] = 9;
}

CASE(mappings)
{
    region = map_zeroes(4 * PAGE, MAP_PRIVATE);
    region[0] = region[PAGE] = region[2 * PAGE] = 7;
    SHOW(status_of(spawn(store)) + region[PAGE]);
    SHOW(mprotect(region + PAGE, PAGE, PROT_READ));
    SHOW(status_of(spawn(store)));
    SHOW(mprotect(region, 4 * PAGE, READ_WRITE) + munmap(region + 3 * PAGE, PAGE));
    SHOW(mprotect(region, 4 * PAGE, READ_WRITE));
    SHOW(madvise(region + PAGE, PAGE, MADV_DONTNEED));
    SHOW(mmap(region, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
    SHOW(mremap(region, PAGE, 2 * PAGE, 0));
    region = mremap(region, 3 * PAGE, 3000 * PAGE, MREMAP_MAYMOVE);
    printf("%d %d %d %d\n", region[0], region[PAGE], region[2 * PAGE], region[2999 * PAGE]);
    region = map_zeroes(2 * PAGE, MAP_SHARED);
    SHOW(status_of(spawn(store)) + region[PAGE]);
    SHOW(map_zeroes(0, MAP_PRIVATE));
    char *heap = sbrk(0);
    for (int32_t i = 0; i < 5000; i++)
        *(char *)sbrk(PAGE) = 1;
    SHOW(brk(heap + 1));
    SHOW(((char *)sbrk(3 * PAGE))[2 * PAGE - 1]);
}

CASE(mapped_files)
{
    int32_t file = open("data", O_RDWR | O_CREAT, 0600);
    char byte;
    SHOW(pwrite(file, "ab", 2, PAGE));
    region = mmap(NULL, 2 * PAGE, READ_WRITE, MAP_SHARED, file, 0);
    char *private = mmap(NULL, PAGE, READ_WRITE, MAP_PRIVATE, file, PAGE);
    private[1] = 'c';
    SHOW(status_of(spawn(store)) + msync(region, 2 * PAGE, MS_SYNC) + pread(file, &byte, 1, PAGE));
    printf("%d %c %s\n", byte, region[PAGE + 1], private);
    SHOW(mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, open("data", O_RDONLY), 0));
    SHOW(ftruncate(file, 1));
    SHOW(write(file, region + PAGE, 1));
    SHOW(status_of(spawn(store)));
}

CASE(truncated_mapping)
{
    int32_t file = open("data", O_RDWR | O_CREAT, 0600);
    SHOW(ftruncate(file, 2 * PAGE));
    region = mmap(NULL, 2 * PAGE, READ_WRITE, MAP_SHARED, file, 0);
    store();
    SHOW(ftruncate(file, 0));
    store();
}
