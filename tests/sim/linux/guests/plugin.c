static __thread int calls;

int call_back(void (*action)(void))
{
    calls++;
    action();
    return calls;
}
