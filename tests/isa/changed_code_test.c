// Code that is changed other than through the mapping that it runs from.
#include "tests/isa/guest.h"
#include "tests/support/test.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

// Each guest puts an immediate, at `offset`, in r4 or rsp. r3 and rbx point to a writable mapping of the
// code.
static const struct guest {
    enum isa isa;
    uint32_t offset;
    const char *plain;
    const char *changing;
    uint32_t changed_offset;
} guests[] = {
    {ISA_POWER_LITTLE, 4, "nop; li 4,1; sc", "li 5,9; stb 5,8(3); li 4,1; sc", 8},
    {ISA_POWER_BIG, 7, "nop; li 4,1; sc", "li 5,9; stb 5,11(3); li 4,1; sc", 11},
    {ISA_X86_64, 2, "nop; mov esp,1; syscall", "mov byte ptr [rbx+5],9; mov esp,1; syscall", 5},
};

static int32_t file;

static struct executor *open_twice_mapped(enum isa isa, const char *source, bool shared)
{
    size_t size;
    uint8_t *bytes = assemble(isa, source, &size);
    file = memfd_create("code", 0);
    ck_assert_int_eq(write(file, bytes, size), size);
    struct executor *executor = open_assembly(isa, "nop");
    struct memory *memory = executor_memory(executor);
    ck_assert_int_eq(memory_map(memory, CODE, MEMORY_GRAIN, MEMORY_EXECUTE,
                                &(struct memory_source){.file = file, .shared = shared}),
                     0);
    ck_assert_int_eq(memory_map(memory, DATA, MEMORY_GRAIN, MEMORY_WRITE,
                                &(struct memory_source){.file = file, .shared = true}),
                     0);
    executor_set(executor, 3, DATA);
    return executor;
}

static uint64_t result_from(struct executor *executor, uint64_t address)
{
    struct batch batch;
    executor_set(executor, REGISTER_PC, address);
    executor_skip(executor, 100, &batch);
    ck_assert_int_eq(batch.stop, STOP_SYSTEM);
    return executor_get(executor, 4);
}

TEST_EACH(a_store_through_a_second_mapping_changes_the_next_instruction_and_is_rewound, 2 * COUNT_OF(guests))
{
    const struct guest *guest = &guests[_i / 2];
    struct executor *executor = open_twice_mapped(guest->isa, guest->changing, _i % 2);
    struct batch batch;
    executor_run(executor, MAX_BATCH, PRIVILEGE_USER, &batch);
    ck_assert_uint_eq(executor_get(executor, 4), 9);
    ck_assert_uint_eq(batch.count, guest->isa == ISA_X86_64 ? 3 : 4);
    executor_rewind(executor, batch.count);
    ck_assert_uint_eq(result_from(executor, CODE + guest->changed_offset / 4 * 4), 1);
    executor_close(executor);
}

TEST_EACH(code_that_has_run_is_changed_by_a_system_call_the_file_or_another_process, COUNT_OF(guests))
{
    const struct guest *guest = &guests[_i];
    struct executor *executor = open_twice_mapped(guest->isa, guest->plain, true);
    ck_assert_uint_eq(result_from(executor, CODE), 1);

    ck_assert_int_eq(memory_write(executor_memory(executor), DATA + guest->offset, "\2", 1), 0);
    ck_assert_uint_eq(result_from(executor, CODE), 2);

    ck_assert_int_eq(pwrite(file, "\3", 1, guest->offset), 1);
    ck_assert_uint_eq(result_from(executor, CODE), 3);

    struct executor *child = open_assembly(guest->isa, "nop");
    ck_assert_int_eq(memory_unmap(executor_memory(child), CODE, DATA + DATA_SIZE - CODE), 0);
    ck_assert_int_eq(memory_copy(executor_memory(child), executor_memory(executor)), 0);
    ck_assert_uint_eq(result_from(child, CODE), 3);
    ck_assert_int_eq(memory_write(executor_memory(executor), DATA + guest->offset, "\4", 1), 0);
    ck_assert_uint_eq(result_from(child, CODE), 4);
    executor_close(child);
    executor_close(executor);
}

static uint64_t version_of_run(struct executor *executor, uint32_t limit)
{
    struct batch batch;
    executor_run(executor, limit, PRIVILEGE_USER, &batch);
    executor_commit(executor, 0);
    ck_assert_int_eq(batch.stop, STOP_LIMIT);
    return batch.code_version;
}

// It is promised once a whole lookahead has passed since the last translation.
static uint64_t settled_version(struct executor *executor)
{
    ck_assert_uint_eq(version_of_run(executor, 100), 0);
    ck_assert_uint_eq(version_of_run(executor, MAX_LOOKAHEAD / 2), 0);
    ck_assert_uint_eq(version_of_run(executor, MAX_LOOKAHEAD), 0);
    uint64_t version = version_of_run(executor, 100);
    ck_assert_uint_ne(version, 0);
    ck_assert_uint_eq(version_of_run(executor, 100), version);
    return version;
}

TEST_EACH(changed_code_and_another_executors_code_have_other_versions, COUNT_OF(guests))
{
    const struct guest *guest = &guests[_i];
    const char *loop = guest->isa == ISA_X86_64 ? "1: nop; mov esp,1; jmp 1b" : "1: nop; li 4,1; b 1b";
    struct executor *executor = open_twice_mapped(guest->isa, loop, true);
    uint64_t first = settled_version(executor);
    ck_assert_int_eq(pwrite(file, "\3", 1, guest->offset), 1);
    ck_assert_uint_ne(settled_version(executor), first);
    struct executor *other = open_assembly(guest->isa, loop);
    ck_assert_uint_ne(settled_version(other), first);
    executor_close(other);
    executor_close(executor);
}

TEST_EACH(code_cut_from_its_file_raises_sigbus_until_it_is_written_again, COUNT_OF(guests))
{
    struct executor *executor = open_twice_mapped(guests[_i].isa, guests[_i].plain, true);
    uint8_t bytes[16];
    ssize_t size = pread(file, bytes, sizeof(bytes), 0);
    ck_assert_uint_eq(result_from(executor, CODE), 1);
    ck_assert_int_eq(ftruncate(file, 0), 0);
    memory_uncache_pages(executor_memory(executor));
    struct batch batch;
    executor_set(executor, REGISTER_PC, CODE);
    executor_skip(executor, 100, &batch);
    ck_assert_int_eq(batch.stop, STOP_FAULT);
    ck_assert_int_eq(batch.fault.signal, SIGBUS);
    ck_assert_int_eq(pwrite(file, bytes, size, 0), size);
    ck_assert_uint_eq(result_from(executor, CODE), 1);
    executor_close(executor);
}
