// Containers, algorithms, virtual calls and exceptions.
#include "common.h"

#include <algorithm>
#include <map>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

namespace
{

struct Node {
    virtual ~Node() = default;
    virtual double value() const = 0;
};

struct Number : Node {
    double number = draw_real();
    double value() const override { return number; }
};

struct Quotient : Node {
    std::unique_ptr<Node> left, right;
    double value() const override
    {
        double divisor = right->value();
        if (divisor > 0.9 && divisor < 1)
            throw std::range_error("nearly one: " + std::to_string(divisor));
        return left->value() / (divisor + 2);
    }
};

std::unique_ptr<Node> grow(int32_t depth)
{
    if (depth == 0 || draw() % 4 == 0)
        return std::make_unique<Number>();
    auto node = std::make_unique<Quotient>();
    node->left = grow(depth - 1);
    node->right = grow(depth - 1);
    return node;
}

void evaluate_trees()
{
    for (int32_t tree = 0; tree < 16; tree++) {
        try {
            auto root = grow(5);
            printf("%a %d\n", root->value(), dynamic_cast<Quotient *>(root.get()) != nullptr);
        } catch (const std::exception &error) {
            puts(error.what());
        }
    }
}

void count_words()
{
    std::map<std::string, std::vector<int32_t>> places;
    for (int32_t place = 0; place < 500; place++)
        places[std::string(draw() % 24, 'w') + std::to_string(draw() % 5)].push_back(place);
    uint64_t hash = 0;
    for (const auto &entry : places)
        hash = mix(hash, std::accumulate(entry.second.begin(), entry.second.end(), entry.first.size()));
    SHOW(hash);
}

void sort_numbers()
{
    std::vector<float> numbers(1000);
    std::generate(numbers.begin(), numbers.end(), [] { return static_cast<float>(draw() % 700) * 0.3F; });
    std::sort(numbers.begin(), numbers.end());
    numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
    std::reverse(numbers.begin(), numbers.end());
    std::rotate(numbers.begin(), numbers.begin() + 37, numbers.end());
    show("numbers", numbers.data(), numbers.size() * sizeof(float));
    printf("%a\n", std::inner_product(numbers.begin(), numbers.end(), numbers.rbegin(), 0.0));
}

} // namespace

int main()
{
    evaluate_trees();
    count_words();
    sort_numbers();
    return 0;
}
