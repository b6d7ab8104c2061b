// The C++ header: views against their elements worked out by hand, and a plan from end to end.
#undef NDEBUG
#include <tamis/tamis.hpp>

#include <cassert>
#include <cstring>
#include <numeric>

typedef std::vector<float> Floats;

template <class Call> static bool is_refused(Call call, const char *cause)
{
    try {
        call();
    } catch (const tamis::Error &error) {
        return error.status == TAMIS_INVALID && std::strstr(error.what(), cause);
    }
    return false;
}

int main()
{
    Floats numbers(24);
    std::iota(numbers.begin(), numbers.end(), 0.0f);
    tamis::Device device("cpu");
    tamis::Stream stream(device);
    tamis::Tensor first(device, tamis::layout(TAMIS_F32, {2, 3, 4}));
    const tamis::Tensor x = std::move(first);
    stream.upload(x, numbers.data());
    auto read = [&](const tamis::View &view) { return stream.download<float>(view); };

    assert((read(x.select(0, -1).slice(1, 1, 99, 2)) == Floats{13, 15, 17, 19, 21, 23}));
    assert(
        (read(x.transpose({2, 0, 1}).select(0, 3).reshape({-1})) == Floats{3, 7, 11, 15, 19, 23}));
    assert((read(x.slice(1, -2).reshape({2, 2, 2, 1, 2}).select(2, 1).select(0, 0)) ==
            Floats{6, 7, 10, 11}));
    assert(read(x.slice(2, 3, 1)).empty());
    assert(is_refused([&] { x.slice(1, 1).reshape({16}); }, "no view"));
    assert(is_refused([&] { x.reshape({-1, -1}); }, "number of elements"));
    assert(is_refused([&] { x.reshape({5, -1}); }, "number of elements"));
    assert(is_refused([&] { x.transpose({0, 0, 1}); }, "twice"));
    assert(is_refused([&] { x.transpose({1, 0}); }, "left out"));
    assert(is_refused([&] { x.select(1, 3); }, "outside"));
    assert(is_refused([&] { stream.download<double>(x); }, "another size"));
    assert(tamis::array(numbers.data(), x.layout).select(0, 1).slice(1, 2).data == &numbers[14]);

    auto top = tamis::describe<tamis_topk_desc>();
    top.k = 2;
    const tamis::View columns = x.select(0, 0).transpose({1, 0});
    const tamis::Plan plan(device, TAMIS_OP_TOPK, top, {columns});
    const std::vector<tamis::Tensor> best = plan.allocate_outputs(device);
    plan.run(stream, {columns}, best);
    assert((read(best[0]) == Floats{8, 4, 9, 5, 10, 6, 11, 7}));
    plan.run(stream, {x.select(0, 1).transpose({1, 0})}, {best[0], best[1]});
    assert(read(best[0])[0] == 20);
    top.k = 4;
    assert(is_refused([&] { tamis::Plan(device, TAMIS_OP_TOPK, top, {columns}); }, "k is 4"));
}
