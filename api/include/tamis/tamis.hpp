// tamis for C++11: handles that own their objects, and views of tensors and arrays.
//
// A handle or a view goes wherever the C API takes what it holds. A failure throws tamis::Error; or
// where exceptions are off, prints its message and aborts.
#ifndef TAMIS_TAMIS_HPP
#define TAMIS_TAMIS_HPP

#include <tamis/tamis.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <stdexcept>
#include <vector>

namespace tamis {

struct Error : std::runtime_error {
    Error(tamis_status given, const char *message) : std::runtime_error(message), status(given)
    {
    }
    tamis_status status;
};

namespace detail {

[[noreturn]] inline void fail(tamis_status status, const char *message)
{
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
    throw Error(status, message);
#else
    std::fprintf(stderr, "tamis: %s: %s\n", tamis_status_name(status), message);
    std::abort();
#endif
}

inline void require(bool holds, const char *rule)
{
    if (!holds)
        fail(TAMIS_INVALID, rule);
}

inline void advance(tamis_tensor &tensor, int64_t elements)
{
    tensor.offset += static_cast<uint64_t>(elements);
}

inline void advance(tamis_array &array, int64_t elements)
{
    array.data = static_cast<char *>(array.data) +
                 static_cast<size_t>(elements) * tamis_dtype_size(array.layout.dtype);
}

inline int64_t count(const tamis_layout &layout)
{
    int64_t elements = 1;
    for (int axis = 0; axis < layout.rank; axis++)
        elements *= layout.shape[axis];
    return elements;
}

inline tamis_layout with_strides(tamis_layout layout)
{
    int64_t stride = 1;
    for (int axis = layout.rank - 1; axis >= 0 && !(layout.flags & TAMIS_LAYOUT_STRIDED); axis--) {
        layout.strides[axis] = stride;
        stride *= layout.shape[axis];
    }
    layout.flags |= TAMIS_LAYOUT_STRIDED;
    return layout;
}

} // namespace detail

inline void check(tamis_status status)
{
    if (status != TAMIS_OK)
        detail::fail(status, tamis_last_error());
}

// A description with its defaults.
template <class Desc> Desc describe()
{
    Desc desc = Desc();
    desc.struct_size = sizeof desc;
    return desc;
}

// Dense, unless it is given strides.
inline tamis_layout layout(tamis_dtype dtype, std::initializer_list<int64_t> shape,
                           std::initializer_list<int64_t> strides = {})
{
    detail::require(shape.size() <= TAMIS_MAX_RANK, "layout: the rank is at most 8");
    detail::require(strides.size() == 0 || strides.size() == shape.size(),
                    "layout: each axis needs a stride");
    tamis_layout made = tamis_layout();
    made.dtype = dtype;
    made.rank = static_cast<int32_t>(shape.size());
    made.flags = strides.size() == 0 ? 0 : TAMIS_LAYOUT_STRIDED;
    std::copy(shape.begin(), shape.end(), made.shape);
    std::copy(strides.begin(), strides.end(), made.strides);
    return made;
}

// Base is tamis_tensor or tamis_array. A view owns nothing and copies nothing. Negative axes and
// positions count from the end.
template <class Base> struct BasicView : Base {
    BasicView() : Base()
    {
    } // an optional tensor that is absent
    BasicView(const Base &base) : Base(base)
    {
    }

    int64_t size(int axis) const
    {
        return this->layout.shape[resolve(axis)];
    }

    // From `begin` to before `end`, which are clamped to the axis.
    BasicView slice(int axis, int64_t begin, int64_t end = INT64_MAX, int64_t step = 1) const
    {
        detail::require(step > 0, "slice: the step must be at least 1");
        BasicView view = strided();
        int64_t &length = view.layout.shape[resolve(axis)],
                &stride = view.layout.strides[resolve(axis)];
        begin = clamp(begin, length);
        end = clamp(end, length);
        length = end > begin ? (end - begin - 1) / step + 1 : 0;
        detail::advance(view, length > 0 ? begin * stride : 0);
        stride *= length > 1 ? step : 1;
        return view;
    }

    // One position, without its axis.
    BasicView select(int axis, int64_t at) const
    {
        detail::require(at >= -size(axis) && at < size(axis),
                        "select: the position is outside the axis");
        BasicView view = slice(axis, at);
        view.layout.rank--;
        for (int later = resolve(axis); later < view.layout.rank; later++) {
            view.layout.shape[later] = view.layout.shape[later + 1];
            view.layout.strides[later] = view.layout.strides[later + 1];
        }
        return view;
    }

    // Axis i of the result is axes[i] of this.
    BasicView transpose(std::initializer_list<int> axes) const
    {
        const BasicView from = strided();
        BasicView view = from;
        unsigned taken = 0;
        int to = 0;
        for (int axis : axes) {
            detail::require(!(taken >> resolve(axis) & 1), "transpose: an axis is named twice");
            taken |= 1u << resolve(axis);
            view.layout.shape[to] = from.layout.shape[resolve(axis)];
            view.layout.strides[to++] = from.layout.strides[resolve(axis)];
        }
        detail::require(to == view.layout.rank, "transpose: an axis is left out");
        return view;
    }

    // One size may be -1. It fails where the shape would need a copy.
    BasicView reshape(std::initializer_list<int64_t> shape) const
    {
        BasicView view = *this;
        view.layout = tamis::layout(this->layout.dtype, shape);
        int64_t elements = detail::count(this->layout), *end = view.layout.shape + view.layout.rank;
        int64_t *open = std::find(view.layout.shape, end, -1), others = -detail::count(view.layout);
        if (open != end && others > 0)
            *open = elements / others;
        detail::require(
            std::all_of(view.layout.shape, end, [](int64_t each) { return each >= 0; }) &&
                detail::count(view.layout) == elements,
            "reshape: the number of elements differs");
        if (elements > 0 && this->layout.flags & TAMIS_LAYOUT_STRIDED)
            cut_runs(view.layout);
        return view;
    }

  private:
    int resolve(int axis) const
    {
        detail::require(axis >= -this->layout.rank && axis < this->layout.rank,
                        "the view has no such axis");
        return axis < 0 ? axis + this->layout.rank : axis;
    }

    static int64_t clamp(int64_t at, int64_t length)
    {
        return at < 0 ? (std::max<int64_t>)(at + length, 0) : (std::min)(at, length);
    }

    BasicView strided() const
    {
        BasicView view = *this;
        view.layout = detail::with_strides(view.layout);
        return view;
    }

    // Joins our axes where they run on into each other, and cuts those runs into the new ones.
    void cut_runs(tamis_layout &into) const
    {
        const tamis_layout &from = this->layout;
        int64_t left = 1, stride = 1;
        for (int to = into.rank - 1, axis = from.rank - 1; to >= 0; to--) {
            for (; left % into.shape[to] != 0; left *= from.shape[axis--]) {
                detail::require(left == 1 || from.shape[axis] == 1 ||
                                    from.strides[axis] == left * stride,
                                "reshape: no view of this one has that shape");
                stride = left == 1 ? from.strides[axis] : stride;
            }
            into.strides[to] = stride;
            left /= into.shape[to];
            stride *= into.shape[to];
        }
        into.flags = TAMIS_LAYOUT_STRIDED;
    }
};

typedef BasicView<tamis_tensor> View;
typedef BasicView<tamis_array> Array;

// `offset` counts elements.
inline View view(tamis_buffer *buffer, const tamis_layout &layout, uint64_t offset = 0)
{
    return tamis_tensor{layout, offset, buffer};
}

inline Array array(const void *data, const tamis_layout &layout)
{
    return tamis_array{layout, const_cast<void *>(data)};
}

// Handles may go in any order, as the objects in C may.
template <class Object, void (*destroy)(Object *)> class Handle {
  public:
    explicit Handle(Object *owned = nullptr) : object(owned)
    {
    }
    Handle(Handle &&other) noexcept : object(other.release())
    {
    }
    Handle &operator=(Handle other) noexcept
    {
        std::swap(object, other.object);
        return *this;
    }
    ~Handle()
    {
        destroy(object);
    }

    operator Object *() const
    {
        return object;
    }
    Object *release() noexcept
    {
        Object *owned = object;
        object = nullptr;
        return owned;
    }
    // For the last argument of a function that creates one.
    Object **put()
    {
        destroy(release());
        return &object;
    }

  private:
    Object *object;
};

typedef Handle<tamis_buffer, tamis_buffer_destroy> Buffer;
typedef Handle<tamis_ticket, tamis_ticket_destroy> Ticket;

struct Device : Handle<tamis_device, tamis_device_close> {
    Device() = default; // none yet
    explicit Device(const tamis_device_desc &desc)
    {
        check(tamis_device_open(&desc, put()));
    }
    explicit Device(const char *selector)
    {
        auto desc = describe<tamis_device_desc>();
        desc.selector = selector;
        check(tamis_device_open(&desc, put()));
    }
};

// A view that owns its buffer.
class Tensor : public View {
  public:
    Tensor() = default;
    Tensor(tamis_device *device, const tamis_layout &wanted)
    {
        check(tamis_tensor_allocate(device, &wanted, this));
        owner = Buffer(buffer);
    }

  private:
    Buffer owner;
};

struct Stream : Handle<tamis_stream, tamis_stream_destroy> {
    Stream() = default;
    explicit Stream(tamis_device *device)
    {
        check(tamis_stream_create(device, put()));
    }

    void wait() const
    {
        check(tamis_stream_wait(*this, TAMIS_FOREVER));
    }
    void upload(const tamis_tensor &tensor, const void *data) const
    {
        check(tamis_tensor_upload(&tensor, *this, data));
    }

    // In row-major order, whatever the view's strides.
    template <class Element> std::vector<Element> download(const tamis_tensor &tensor) const
    {
        detail::require(sizeof(Element) == tamis_dtype_size(tensor.layout.dtype),
                        "download: the elements have another size");
        std::vector<Element> elements(static_cast<size_t>(detail::count(tensor.layout)));
        if (!elements.empty())
            check(tamis_tensor_download_dense(&tensor, *this, elements.data()));
        return elements;
    }
};

class Plan : public Handle<tamis_plan, tamis_plan_destroy> {
  public:
    Plan() = default;
    // For inputs with the layouts of these.
    template <class Desc>
    Plan(tamis_device *device, tamis_op op, const Desc &desc, const std::vector<View> &inputs)
    {
        std::vector<tamis_layout> layouts;
        for (const View &input : inputs)
            layouts.push_back(input.layout);
        auto wanted = describe<tamis_plan_desc>();
        wanted.op = op;
        wanted.op_desc = &desc;
        wanted.inputs = layouts.data();
        wanted.input_count = layouts.size();
        check(tamis_plan_create(device, &wanted, put()));
    }

    // In the operation's order. Those that the plan lacks are absent.
    std::vector<Tensor> allocate_outputs(tamis_device *device) const
    {
        const tamis_plan_info *info = tamis_plan_get_info(*this);
        std::vector<Tensor> outputs(info->output_count);
        for (size_t i = 0; i < outputs.size(); i++) {
            if (info->outputs[i].dtype != TAMIS_NONE)
                outputs[i] = Tensor(device, info->outputs[i]);
        }
        return outputs;
    }

    // Outputs is a vector of views, or of tensors. It returns at once.
    template <class Outputs = std::vector<View>>
    void run(tamis_stream *stream, const std::vector<View> &inputs, const Outputs &outputs) const
    {
        const std::vector<tamis_tensor> from(inputs.begin(), inputs.end()),
            to(outputs.begin(), outputs.end());
        check(tamis_plan_run(*this, stream, from.data(), from.size(), to.data(), to.size()));
    }
};

} // namespace tamis

#endif
