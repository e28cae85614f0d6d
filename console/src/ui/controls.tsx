import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import {
  Button as AriaButton,
  Tabs as AriaTabs,
  type ButtonProps,
  Link,
  Tab,
  TabList,
  TabPanel,
} from "react-aria-components";

export type Tone = "neutral" | "accent" | "success" | "warning" | "danger";

interface Looks {
  variant?: "primary" | "danger" | "quiet";
  icon?: LucideIcon;
  className?: string;
  children?: ReactNode;
}

export function Button({
  variant,
  icon: Icon,
  className = "",
  children,
  ...props
}: Omit<ButtonProps, keyof Looks> & Looks): ReactNode {
  return (
    <AriaButton className={`button ${className}`} data-variant={variant} {...props}>
      {Icon && <Icon size={14} aria-hidden />}
      {children}
    </AriaButton>
  );
}

export function LinkButton({ href, variant, icon: Icon, children }: Looks & { href: string }): ReactNode {
  return (
    <Link href={href} className="button" data-variant={variant}>
      {Icon && <Icon size={14} aria-hidden />}
      {children}
    </Link>
  );
}

export function IconButton({
  label,
  className = "",
  ...props
}: Omit<ButtonProps, keyof Looks> & Looks & { label: string; icon: LucideIcon }): ReactNode {
  return <Button variant="quiet" className={`icon-button ${className}`} aria-label={label} {...props} />;
}

export function Badge({
  tone = "neutral",
  live = false,
  children,
}: {
  tone?: Tone;
  live?: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <span className="badge" data-tone={tone} data-live={live || undefined}>
      {children}
    </span>
  );
}

interface TabsProps<Id extends string> {
  label: string;
  tabs: readonly { id: Id; label: ReactNode }[];
  value: Id;
  onChange(id: Id): void;
  /** The chosen tab's content. */
  children: ReactNode;
}

export function Tabs<Id extends string>({ label, tabs, value, onChange, children }: TabsProps<Id>): ReactNode {
  return (
    <AriaTabs className="tabs" selectedKey={value} onSelectionChange={(id) => onChange(id as Id)}>
      <TabList aria-label={label}>
        {tabs.map((tab) => (
          <Tab key={tab.id} id={tab.id}>
            {tab.label}
          </Tab>
        ))}
      </TabList>
      <TabPanel key={value} id={value}>
        {children}
      </TabPanel>
    </AriaTabs>
  );
}
