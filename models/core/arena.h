// Memory for things that are all given up at once. They lie close together, in huge pages where the host has
// them, which spares its caches and its TLB.
#pragma once

#include <memory>
#include <new>
#include <sys/mman.h>
#include <type_traits>
#include <vector>

namespace pmusim
{

// Items that an arena holds.
template <typename Item>
class Items
{
public:
    Items() = default;
    Items(Item *first, size_t count) : first_(first), end_(first + count) {}

    Item *begin() const { return first_; }
    Item *end() const { return end_; }
    size_t size() const { return static_cast<size_t>(end_ - first_); }
    Item &operator[](size_t index) const { return first_[index]; }

private:
    Item *first_ = nullptr, *end_ = nullptr;
};

class Arena
{
public:
    explicit Arena(size_t size)
        : size_(size), bytes_(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))
    {
        if (bytes_ == MAP_FAILED)
            throw std::bad_alloc();
        madvise(bytes_, size, MADV_HUGEPAGE); // only a hint
    }

    Arena(const Arena &) = delete;
    Arena &operator=(const Arena &) = delete;
    ~Arena() { munmap(bytes_, size_); }

    size_t room() const { return size_ - used_; }

    // What it held becomes zeroes, so that a pointer that was overlooked does not give a wrong result unseen.
    void clear()
    {
        madvise(bytes_, size_, MADV_DONTNEED);
        used_ = 0;
    }

    template <typename Item, typename... Arguments>
    Item &make(Arguments &&...arguments)
    {
        return *new (allocate<Item>(1)) Item(std::forward<Arguments>(arguments)...);
    }

    template <typename Item>
    Items<Item> make_items(size_t count)
    {
        Item *first = allocate<Item>(count);
        std::uninitialized_value_construct_n(first, count);
        return {first, count};
    }

    // The room for `spare` more items after them may be read.
    template <typename Item>
    Items<Item> copy(const std::vector<Item> &items, size_t spare = 0)
    {
        Item *first = allocate<Item>(items.size() + spare);
        std::uninitialized_copy(items.begin(), items.end(), first);
        return {first, items.size()};
    }

private:
    template <typename Item>
    Item *allocate(size_t count)
    {
        static_assert(std::is_trivially_destructible_v<Item>);
        const size_t start = (used_ + alignof(Item) - 1) & -alignof(Item);
        if (start + count * sizeof(Item) > size_)
            throw std::bad_alloc();
        used_ = start + count * sizeof(Item);
        return reinterpret_cast<Item *>(static_cast<char *>(bytes_) + start);
    }

    const size_t size_;
    size_t used_ = 0;
    void *const bytes_;
};

} // namespace pmusim
