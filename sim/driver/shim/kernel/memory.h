// The driver's own memory, and its view of the guest's.
#pragma once

// From the host's C library.
void *memset(void *to, int byte, size_t size);
void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
int memcmp(const void *first, const void *second, size_t size);
size_t strlen(const char *text);
int strcmp(const char *first, const char *second);
int strncmp(const char *first, const char *second, size_t size);
char *strchr(const char *text, int character);

int kstrtoul(const char *text, unsigned int base, unsigned long *value);

void *shim_allocate(size_t size); // zeroed
void kfree(const void *memory);
#define kzalloc(size, flags) shim_allocate(size)
#define kmalloc kzalloc
#define kcalloc(count, size, flags) shim_allocate((count) * (size))

// Returns 0 or -EFAULT. A read of 2, 4 or 8 bytes is a number, and arrives in the host's byte order.
long shim_read_guest(void *to, const void *address, size_t size, bool from_kernel);

#define copy_from_kernel_nofault(to, address, size) shim_read_guest(to, address, size, true)
#define copy_from_user_nofault(to, address, size) shim_read_guest(to, address, size, false)
#define copy_from_user(to, address, size) (copy_from_user_nofault(to, address, size) ? (size) : 0)
#define __copy_from_user_inatomic copy_from_user
#define copy_from_user_nmi copy_from_user
#define access_ok(address, size) (!shim_is_kernel_address((unsigned long)(address) + (size) - 1))
#define pagefault_disable barrier
#define pagefault_enable barrier

#define SHIM_GET(variable, address, from_kernel)                                                             \
    ({                                                                                                       \
        typeof(((void)0, *(address))) shim_value = 0;                                                        \
        long shim_error = shim_read_guest(&shim_value, address, sizeof shim_value, from_kernel);             \
        (variable) = shim_value;                                                                             \
        shim_error;                                                                                          \
    })
#define get_user(variable, address) SHIM_GET(variable, address, false)
#define __get_user get_user
#define get_kernel_nofault(variable, address) SHIM_GET(variable, address, true)
#define __get_kernel_nofault(to, address, type, on_fault)                                                    \
    do {                                                                                                     \
        if (copy_from_kernel_nofault(to, address, sizeof(type)))                                             \
            goto on_fault;                                                                                   \
    } while (0)

bool kernel_text_address(unsigned long address);
#define __kernel_text_address kernel_text_address
#define kallsyms_lookup_name(name) 0UL
